// One line of a log has no limit of its own, so davit keeps only the start of a very long one.

export const MAX_LINE_LENGTH = 1_000_000;

/** Ends a line that was cut. It also tells the masker that the text before it may stop in the middle of a secret. */
export const CUT_MARK = ' [cut: the line is longer than 1,000,000 characters]';

export function cutLongLine(line: string): string {
  return line.length > MAX_LINE_LENGTH ? withCutMark(line.slice(0, MAX_LINE_LENGTH)) : line;
}

export function withCutMark(start: string): string {
  const endsInHalfCharacter = /[\ud800-\udbff]/.test(start.slice(-1));
  return (endsInHalfCharacter ? start.slice(0, -1) : start) + CUT_MARK;
}
