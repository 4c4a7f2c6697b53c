// Serves the stand-in for Knative's webhook.
import { admit } from '../sim/knative/webhook.js';
import { serveReviews } from './admission-server.js';

serveReviews(({ object, oldObject }) => {
  const { service, refusal } = admit(object, oldObject ?? undefined);
  return { refusal, patch: [{ op: 'replace', path: '/spec', value: service?.spec }] };
});
