import { formatProblem, type Problem } from '../model/errors.js';
import { plainText } from './plain-text.js';

/** One problem a line, safe to print, with no final line feed. */
export function formatProblems(problems: Problem[]): string {
  return plainText(problems.map(formatProblem).join('\n'));
}
