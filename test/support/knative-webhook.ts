// Serves the stand-in for Knative's webhook. Prints its port, and ends when its stdin closes.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { admit } from '../sim/knative/webhook.js';

const [dir] = process.argv.slice(2);
const tls = { cert: readFileSync(join(dir, 'server.crt')), key: readFileSync(join(dir, 'server.key')) };

const server = createServer(tls, async (request, reply) => {
  const { apiVersion, kind, request: review } = await json(request);
  const { service, refusal } = admit(review.object, review.oldObject ?? undefined);
  const patch = Buffer.from(JSON.stringify([{ op: 'replace', path: '/spec', value: service?.spec }]));
  const answer = refusal
    ? { allowed: false, status: { code: 400, reason: 'BadRequest', message: refusal } }
    : { allowed: true, patchType: 'JSONPatch', patch: patch.toString('base64') };
  const response = { uid: review.uid, ...answer };
  reply.setHeader('content-type', 'application/json').end(JSON.stringify({ apiVersion, kind, response }));
});
server.listen(0, '127.0.0.1', () => console.log(server.address().port));
process.stdin.resume().on('end', () => process.exit());
