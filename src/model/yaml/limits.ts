export const MAX_DEPTH = 200;
/** How many values the aliases of one document may add to it. */
export const MAX_ALIASED_VALUES = 100_000;
