// Finds any of many strings in a text, in a time that does not depend on their number.
// It is a radix tree rather than an automaton, so adding a string rebuilds nothing, and a long one costs one node.

/** No string may be shorter than this. */
export const WINDOW = 4;

interface Node {
  /** What all strings at or below this node have in common after its parent's. */
  edge: string;
  /** The string that ends here. */
  whole?: string;
  /** By the first character of their edge. */
  children?: Map<number, Node>;
}

export class StringIndex {
  /** By the hash of their first characters, so that most places in a text take one lookup. */
  readonly #roots = new Map<number, Node>();

  get isEmpty(): boolean {
    return this.#roots.size === 0;
  }

  /** Returns whether the string is new. */
  add(string: string): boolean {
    const key = windowAt(string, 0);
    let node = this.#roots.get(key) ?? { edge: string };
    this.#roots.set(key, node);
    for (let at = 0; ; ) {
      const shared = sharedLength(node.edge, string, at);
      if (shared < node.edge.length) split(node, shared);
      at += shared;
      if (at === string.length) break;
      node.children ??= new Map();
      const child: Node = node.children.get(string.charCodeAt(at)) ?? { edge: string.slice(at) };
      node.children.set(string.charCodeAt(at), child);
      node = child;
    }
    const isNew = node.whole === undefined;
    node.whole = string;
    return isNew;
  }

  /**
   * Calls `found` for each string in the text, in the order of their starts. Returns the first place at which a string
   * could begin that runs past the end of the text.
   */
  search(text: string, found: (string: string, start: number) => void): number {
    let openFrom = Math.max(0, text.length - WINDOW + 1);
    for (let start = 0; start + WINDOW <= text.length; start++) {
      let node = this.#roots.get(windowAt(text, start));
      for (let at = start; node; node = node.children?.get(text.charCodeAt(at))) {
        const end = at + node.edge.length;
        const goesOn = end > text.length || (end === text.length && node.children !== undefined);
        if (goesOn && start < openFrom && node.edge.startsWith(text.slice(at))) openFrom = start;
        if (!text.startsWith(node.edge, at)) break;
        if (node.whole !== undefined) found(node.whole, start);
        at = end;
      }
    }
    return openFrom;
  }
}

/** Seven bits of each character, because V8 need not allocate an integer of that size. */
function windowAt(text: string, at: number): number {
  let hash = 0;
  for (let offset = 0; offset < WINDOW; offset++) hash = (hash << 7) | (text.charCodeAt(at + offset) & 0x7f);
  return hash;
}

function sharedLength(edge: string, string: string, at: number): number {
  if (string.slice(at, at + edge.length) === edge) return edge.length;
  let length = 0;
  while (edge.charCodeAt(length) === string.charCodeAt(at + length)) length++;
  return length;
}

function split(node: Node, length: number): void {
  const rest = { ...node, edge: node.edge.slice(length) };
  node.children = new Map([[rest.edge.charCodeAt(0), rest]]);
  node.edge = node.edge.slice(0, length);
  node.whole = undefined;
}
