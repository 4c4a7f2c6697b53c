import { createReadStream, existsSync, readFileSync, statSync } from 'node:fs';
import { addAbortSignal } from 'node:stream';
import { decodeText } from '../model/source-text.js';
import { mayBeSops } from './ciphertext.js';
import { fileProblem, findFiles } from './files.js';
import { readInMemory } from './in-memory.js';
import { TOO_LARGE } from './limits.js';
import type { Findings, InputOptions } from './options.js';
import type { SourceText } from './source.js';

export const STDIN = '<stdin>';

export const isEjson = ({ file }: SourceText) => /\.ejson$/i.test(file);
export const isTemplate = ({ file }: SourceText) => /\.(erb|ejs)$/i.test(file);

/** Loads the text of every input, in order. Those that `evaluates` selects are rendered as templates. */
export async function loadSources(
  options: InputOptions,
  findings: Findings,
  evaluates = isTemplate,
): Promise<SourceText[]> {
  const { currentSha, partialsDir } = options;
  if (currentSha?.trim() === '')
    findings.problems.push({ message: '--current-sha is blank. Pass the commit, or remove the flag.' });
  if (partialsDir !== undefined && !existsSync(partialsDir)) {
    findings.problems.push({ file: partialsDir, message: 'no such directory. Check --partials-dir.' });
  }
  const sources = await readSources(options, findings);
  // A password may contain "<%".
  const isEvaluated = (source: SourceText) => !source.documents && evaluates(source);
  if (!sources.some(isEvaluated)) return sources;
  const { evaluateTemplates } = await import('./templates/evaluate.js');
  return evaluateTemplates(sources, isEvaluated, options, findings);
}

async function readSources(options: InputOptions, findings: Findings): Promise<SourceText[]> {
  const sources: SourceText[] = [];
  // Before the first await, so that the caller may go on to change its objects.
  const inMemory = readInMemory(options, findings);
  let { room } = inMemory;
  for (const path of findFiles(options, findings)) {
    const file = path === '-' ? STDIN : path;
    try {
      const bytes = await readBytes(path, room, options);
      if (!bytes) {
        findings.problems.push({ file, message: TOO_LARGE });
        return [];
      }
      room -= bytes.length;
      sources.push({ file, text: decodeText(bytes) });
    } catch (error) {
      options.signal?.throwIfAborted();
      findings.problems.push(fileProblem(file, error));
    }
  }
  const loaded = await decrypted(sources, options, findings);
  for (const directory of new Set(options.kustomize)) {
    const { kustomize } = await import('./kustomize.js');
    loaded.push(...(await kustomize(directory, options, findings)));
  }
  return [...loaded, ...(await decrypted(inMemory.sources, options, findings))];
}

async function decrypted(sources: SourceText[], options: InputOptions, findings: Findings): Promise<SourceText[]> {
  const isCandidate = (source: SourceText) => !isTemplate(source) && mayBeSops(source.text);
  if (!sources.some(isCandidate)) return sources;
  return (await import('./decrypt.js')).decryptSources(sources, isCandidate, options, findings);
}

/** Returns undefined if the input has more than `room` bytes. */
export async function readBytes(
  path: string,
  room: number,
  { stdin, pipes, signal }: InputOptions,
): Promise<Buffer | undefined> {
  const stats = path === '-' ? undefined : statSync(path);
  if (stats?.isFile()) return stats.size > room ? undefined : readFileSync(path);
  // One input's failure must not cut a shared pipe short for the others.
  const stop = pipes ? undefined : signal;
  const open = () =>
    stats
      ? createReadStream(path, { signal: stop })
      : (stdin ?? (stop ? addAbortSignal(stop, process.stdin) : process.stdin));
  const bytes = pipes?.get(path) ?? collect(open(), room);
  pipes?.set(path, bytes);
  return bytes;
}

async function collect(stream: AsyncIterable<Uint8Array | string>, room: number): Promise<Buffer | undefined> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of stream) {
    const bytes = typeof chunk === 'string' ? Buffer.from(chunk) : chunk;
    room -= bytes.length;
    if (room < 0) return undefined;
    chunks.push(bytes);
  }
  return Buffer.concat(chunks);
}
