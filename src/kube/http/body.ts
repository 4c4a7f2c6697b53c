import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { type HttpResponse, TransportError } from './exchange.js';

export async function readText({ body, headers }: HttpResponse): Promise<string> {
  const chunks: Buffer[] = [];
  for await (const chunk of body) chunks.push(chunk);
  const bytes = Buffer.concat(chunks);
  if (headers['content-encoding'] !== 'gzip') return bytes.toString();
  const plain = await promisify(gunzip)(bytes, { chunkSize: 2 ** 18 }).catch(() => {
    throw new TransportError('broken', 'its compressed response was truncated');
  });
  return plain.toString();
}
