export const MAX_BYTES = 256 * 1024 * 1024;
export const MAX_OBJECTS = 50_000;

export const TOO_LARGE = `the input exceeds the limit of ${MAX_BYTES / 1024 / 1024} MB. Check the paths, or split the deploy.`;
