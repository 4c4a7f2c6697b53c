import { formatProblem, type Problem } from '../model/errors.js';
import { plainText } from './plain-text.js';

/** Formats one sanitized problem per line, with no final line feed. */
export function formatProblems(problems: Problem[]): string {
  return plainText(problems.map(formatProblem).join('\n'));
}
