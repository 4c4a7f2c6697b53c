/** Prints the head of a Markdown table, and returns the function that prints a row. */
export function table(...headings: string[]) {
  const row = (...cells: unknown[]) => console.log(`| ${cells.join(' | ')} |`);
  console.log('');
  row(...headings);
  row(...headings.map(() => '---'));
  return row;
}

/** The value and its limit as a cell. A missed limit makes the benchmark exit 1. */
export function limit(value: number, most: number, digits = 2): string {
  if (!(value <= most)) process.exitCode = 1;
  return `${value.toFixed(digits)} (limit ${most}${value <= most ? '' : ', MISSED'})`;
}
