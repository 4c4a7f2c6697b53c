/** The fields of one type that do not merge the plain way, in which mappings merge and lists are replaced. */
export type MergeSchema = { readonly [field: string]: Rule };

export interface Rule {
  /** The list merges by item. The patch's merge key comes first; a list of scalars has none. */
  keys?: readonly string[];
  /** The mapping, or each item, is a union: it keeps only the fields that are declared. */
  retainKeys?: true;
  /** The mapping is replaced whole. */
  replace?: true;
  /** That of the mapping, or of each item. */
  shape?: MergeSchema;
}

export function ruleOf(shape: MergeSchema | undefined, field: string): Rule | undefined {
  return shape && Object.hasOwn(shape, field) ? shape[field] : undefined;
}
