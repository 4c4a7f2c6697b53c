/** The fields of one type that have a patch strategy. By default, mappings are merged and lists are replaced. */
export type MergeSchema = { readonly [field: string]: MergeRule };

export interface MergeRule {
  /** The list is merged by item. The patch merge key comes first. A list of scalars has no keys. */
  keys?: readonly string[];
  /** The mapping, or each item, is a union: it keeps only the fields that are declared. */
  retainKeys?: true;
  /** The mapping is replaced whole. */
  replace?: true;
  /** The schema of the mapping, or of each item. */
  schema?: MergeSchema;
}

export function ruleOf(schema: MergeSchema | undefined, field: string): MergeRule | undefined {
  return schema && Object.hasOwn(schema, field) ? schema[field] : undefined;
}
