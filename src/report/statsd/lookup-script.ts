/** For `node -e`. Prints an address of the host that is its last argument. */
export const LOOKUP = `require('node:dns').lookup(process.argv.at(-1), { all: true }, (error, found = []) =>
  process.stdout.write((found.find((one) => one.family === 4) ?? found[0])?.address ?? ''))`;
