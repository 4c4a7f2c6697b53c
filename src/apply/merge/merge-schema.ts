/** The fields of one type that do not merge the plain way, in which mappings merge and lists are replaced. */
export type MergeSchema = { readonly [field: string]: MergeRule };

export interface MergeRule {
  /** The list merges by item. The patch's merge key comes first; a list of scalars has none. */
  keys?: readonly string[];
  /** The mapping, or each item, is a union: it keeps only the fields that are declared. */
  retainKeys?: true;
  /** The mapping is replaced whole. */
  replace?: true;
  /** That of the mapping, or of each item. */
  schema?: MergeSchema;
}

export function ruleOf(schema: MergeSchema | undefined, field: string): MergeRule | undefined {
  return schema && Object.hasOwn(schema, field) ? schema[field] : undefined;
}
