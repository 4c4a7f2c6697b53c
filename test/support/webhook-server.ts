// Answers every admission review with one JSON patch. Prints its port, and ends when its stdin closes.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';

const [dir, patch] = process.argv.slice(2);
const tls = { cert: readFileSync(join(dir, 'server.crt')), key: readFileSync(join(dir, 'server.key')) };

const server = createServer(tls, async (request, reply) => {
  const { apiVersion, kind, request: review } = await json(request);
  const response = {
    uid: review.uid,
    allowed: true,
    patchType: 'JSONPatch',
    patch: Buffer.from(patch).toString('base64'),
  };
  reply.setHeader('content-type', 'application/json').end(JSON.stringify({ apiVersion, kind, response }));
});
server.listen(0, '127.0.0.1', () => console.log(server.address().port));
process.stdin.resume().on('end', () => process.exit());
