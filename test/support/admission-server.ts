import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';

/**
 * The program behind `runWebhook`. `decide(review)` gives a JSON `patch` or a `refusal`. It prints its port, and ends
 * when its stdin closes.
 */
export function serveReviews(decide) {
  const [dir] = process.argv.slice(2);
  const tls = { cert: readFileSync(join(dir, 'server.crt')), key: readFileSync(join(dir, 'server.key')) };
  const server = createServer(tls, async (request, reply) => {
    const { apiVersion, kind, request: review } = await json(request);
    const { patch, refusal } = decide(review);
    const answer = refusal
      ? { allowed: false, status: { code: 400, reason: 'BadRequest', message: refusal } }
      : { allowed: true, patchType: 'JSONPatch', patch: Buffer.from(JSON.stringify(patch)).toString('base64') };
    const response = { uid: review.uid, ...answer };
    reply.setHeader('content-type', 'application/json').end(JSON.stringify({ apiVersion, kind, response }));
  });
  server.listen(0, '127.0.0.1', () => console.log(server.address().port));
  process.stdin.resume().on('end', () => process.exit());
}
