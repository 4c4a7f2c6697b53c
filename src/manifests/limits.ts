export const MAX_BYTES = 256 * 1024 * 1024;
export const MAX_OBJECTS = 50_000;
export const MAX_DEPTH = 200;
/** Values that the aliases of one document may add to it. */
export const MAX_ALIASED_VALUES = 100_000;

export const TOO_LARGE = `the input passes the limit of ${MAX_BYTES / 1024 / 1024} MB. Check the paths, or split the deploy.`;
