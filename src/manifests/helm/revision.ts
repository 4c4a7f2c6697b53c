// `helm template` always renders revision 1.
import { existsSync, readFileSync } from 'node:fs';
import type { Problem } from '../../model/errors.js';
import { lineAt } from '../../model/source-text.js';
import type { SourceText } from '../source.js';

const COMPARED = /\b(eq|ne|[lg][te]) [^}\n]*\.Release\.Revision/;
const IN_NAME = /\bname: .*\.Release\.Revision/;

/** For an upgrade. Only the templates of a local chart can be read. */
export function revisionWarnings(sources: readonly Pick<SourceText, 'file'>[]): Problem[] {
  return [...new Set(sources.map(({ file }) => file))].filter(existsSync).flatMap((file) => {
    const text = readFileSync(file, 'utf8');
    const warn = (pattern: RegExp, effect: string) => {
      const at = text.search(pattern);
      return at < 0
        ? []
        : [{ file, line: lineAt(text, at), message: `.Release.Revision is always 1 here, so ${effect}` }];
    };
    const isPlainJob = /\bkind: Job\b/.test(text) && !/helm\.sh\/hook|davit\/(run|phase)/.test(text);
    return [
      ...warn(COMPARED, 'this is rendered as for a first deploy. Test .Release.IsInstall instead.'),
      ...(isPlainJob
        ? warn(IN_NAME, 'this Job runs again only if its spec changes. Annotate it "davit/run: always".')
        : []),
    ];
  });
}
