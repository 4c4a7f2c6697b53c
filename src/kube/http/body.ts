import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { createGunzip, gunzip } from 'node:zlib';
import { type HttpResponse, TransportError } from './exchange.js';

const truncated = () => new TransportError('broken', 'its compressed response was truncated');

export async function readText({ body, headers }: HttpResponse): Promise<string> {
  const chunks: Buffer[] = [];
  for await (const chunk of body) chunks.push(chunk);
  const bytes = Buffer.concat(chunks);
  if (headers['content-encoding'] !== 'gzip') return bytes.toString();
  const plain = await promisify(gunzip)(bytes, { chunkSize: 2 ** 18 }).catch(() => {
    throw truncated();
  });
  return plain.toString();
}

/** Passes on the body as it arrives. If `onChunk` throws, the request is cancelled. */
export async function readChunks(response: HttpResponse, onChunk: (chunk: Buffer) => void): Promise<void> {
  const { body, headers } = response;
  const consume = async (chunks: AsyncIterable<Buffer>) => {
    for await (const chunk of chunks) onChunk(chunk);
  };
  if (headers['content-encoding'] !== 'gzip') return consume(body);
  const plain = createGunzip({ chunkSize: 2 ** 16 });
  // Its errors reach the consumer too.
  pipeline(body, plain).catch(() => {});
  try {
    await consume(plain);
  } catch (error) {
    response.discard();
    throw error instanceof Error && 'code' in error && String(error.code).startsWith('Z_') ? truncated() : error;
  }
}
