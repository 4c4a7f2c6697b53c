// js-yaml 4 is the only YAML parser. Like kubectl, it allows any indentation inside brackets and quotes, which
// js-yaml 5 and `yaml` reject. It has no syntax tree of its own, so this file builds one through its listener.
import { type LoadOptions, load, Schema, type State, Type, YAMLException } from 'js-yaml';
import { TextError } from '../source-text.js';
import { MAX_DEPTH } from './limits.js';
import { syntaxError, UNCLOSED_QUOTE } from './syntax-errors.js';
import { applyWorkarounds } from './workarounds.js';

/** Lines start at 1. A node that is left empty is `undefined`. */
export type YamlNode = { line: number } & (
  | { kind: 'scalar'; text: string; plain: boolean; tag: string | undefined }
  | { kind: 'sequence'; items: (YamlNode | undefined)[] }
  | { kind: 'mapping'; pairs: { key: YamlNode | undefined; value: YamlNode | undefined }[] }
  // An alias inside the node that it refers to has no target.
  | { kind: 'alias'; target: YamlNode | undefined }
);

/** The parts of the parser's state that its published types omit. */
interface ParserState extends State {
  tag: string | null;
  anchor: string | null;
  anchorMap: Record<string, unknown>;
}

/** Accepts every tag and resolves nothing, so that scalars reach the listener as they were written. */
const UNRESOLVED = new Schema({
  explicit: (['scalar', 'sequence', 'mapping'] as const).map((kind) => new Type('', { kind, multi: true })),
});

/** Parses one document. Throws a TextError. */
export function parseSyntaxTree(source: string): YamlNode | undefined {
  const { text, restore } = applyWorkarounds(source);
  // The listener replaces each result with its node's index here. js-yaml therefore builds collections of indexes,
  // in which keys keep their order, never collide and are never merged.
  const nodes: YamlNode[] = [];
  const anchors = new Map<string, number>();
  // For each unfinished node, its line and the index of its first descendant.
  const openLines: number[] = [];
  const openIndexes: number[] = [];

  function nodeOf(result: unknown, line: number): YamlNode | undefined {
    if (typeof result === 'number') return nodes[result];
    if (result === null || typeof result !== 'object') return undefined;
    if (Array.isArray(result)) return { kind: 'sequence', line, items: result.map((item) => nodeOf(item, line)) };
    const indexes = result as Record<string, unknown>;
    return {
      kind: 'mapping',
      line,
      pairs: Object.keys(indexes).map((key) => ({ key: nodes[+key], value: nodeOf(indexes[key], line) })),
    };
  }

  function finishedNode(
    { kind, result, tag, anchor }: ParserState,
    line: number,
    isLeaf: boolean,
  ): YamlNode | undefined {
    const explicitTag = tag === '?' || tag === null ? undefined : tag;
    if (typeof result === 'string' || result === null) {
      if (result === null && tag === null && anchor === null) return undefined;
      return {
        kind: 'scalar',
        line,
        text: restore(result ?? ''),
        plain: tag === '?' || result === null,
        tag: explicitTag,
      };
    }
    if (kind === null && isLeaf) {
      return { kind: 'alias', line, target: typeof result === 'number' ? nodes[result] : undefined };
    }
    // A node that could have been a key is closed twice, and a tag on the line above it arrives the second time.
    const node = nodeOf(result, line);
    return node?.kind === 'scalar' && explicitTag ? { ...node, tag: explicitTag } : node;
  }

  function open({ line, position }: State): void {
    // js-yaml lets a key start on the line where a multi-line value ends, which turns a missing quote into valid YAML.
    let before = position - 1;
    while (text[before] === ' ' || text[before] === '\t') before--;
    const [previous, last] = [text[before], nodes.at(-1)];
    if ((previous === '"' || previous === "'") && last?.kind === 'scalar' && !last.plain) {
      throw new TextError(`invalid YAML: ${UNCLOSED_QUOTE}`, last.line);
    }
    if ((previous === '}' || previous === ']') && (last?.kind === 'mapping' || last?.kind === 'sequence')) {
      throw new TextError('invalid YAML: a key follows a closing bracket. Start it on a new line.', line + 1);
    }
    openLines.push(line + 1);
    openIndexes.push(nodes.length);
  }

  function close(state: ParserState): void {
    const firstIndex = openIndexes.pop() ?? 0;
    const node = finishedNode(state, openLines.pop() ?? 1, firstIndex === nodes.length);
    state.result = node ? nodes.push(node) - 1 : null;
    if (state.anchor === null) return;
    // An alias means the anchor that was written last, which may be on a descendant.
    if ((anchors.get(state.anchor) ?? -1) < firstIndex) anchors.set(state.anchor, state.result);
    state.anchorMap[state.anchor] = anchors.get(state.anchor);
  }

  const options: LoadOptions & { maxDepth: number } = {
    schema: UNRESOLVED,
    // This only protects the stack. The exact limit is checked later, with aliases expanded.
    maxDepth: 2 * MAX_DEPTH,
    listener: (event, state) => (event === 'open' ? open(state) : close(state as ParserState)),
  };

  try {
    return nodeOf(load(text, options), 1);
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const quoted = nodes.findLast((node) => node.kind === 'scalar' && !node.plain);
    throw syntaxError(text, error, {
      openLine: openLines.at(-1) ?? 1,
      lastNodeLine: nodes.at(-1)?.line ?? 1,
      lastQuotedLine: quoted?.line,
    });
  }
}
