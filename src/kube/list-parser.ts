// Parses a list as it arrives, so that memory does not follow the size of a page, which only its item count limits.
import { dig, type Json } from '../model/json.js';
import { parseResponse } from './http/client.js';

export interface ListParser {
  push(chunk: Buffer): void;
  /** The list without its items. Throws if it is incomplete. */
  end(): Json;
}

/** A response up to this size is parsed in one piece, which is quicker. */
const SMALL_BYTES = 2 ** 20;
const ITEMS_BEGIN = /"items"\s*:\s*\[$/;
const QUOTE = 0x22;
const COMMA = 0x2c;
const OPEN_LIST = 0x5b;
const BACKSLASH = 0x5c;
const CLOSE_LIST = 0x5d;
const OPEN_MAP = 0x7b;
const CLOSE_MAP = 0x7d;

export function parseList(onItem: (item: Json) => void, smallBytes = SMALL_BYTES): ListParser {
  const held: Buffer[] = [];
  let size = 0;
  const splitter = splitList(onItem);
  return {
    push(chunk) {
      held.push(chunk);
      size += chunk.length;
      if (size > smallBytes) for (const piece of held.splice(0)) splitter.push(piece);
    },
    end() {
      if (size > smallBytes) return splitter.end();
      const list = parseResponse(Buffer.concat(held).toString());
      const items = dig(list, 'items');
      if (Array.isArray(items)) for (const item of items.splice(0)) onItem(item);
      return list;
    },
  };
}

/** Finds only where the items begin and end. JSON.parse still checks all that is in and around them. */
function splitList(onItem: (item: Json) => void): ListParser {
  const around: Buffer[] = [];
  const unparsed: Buffer[] = [];
  const position: Position = { at: 0, depth: 0, isInString: false, lastComma: -1 };
  let isInItems = false;

  function parseUpTo(last: Buffer) {
    const text = Buffer.concat([Buffer.of(OPEN_LIST), ...unparsed.splice(0), last, Buffer.of(CLOSE_LIST)]).toString();
    for (const item of parseResponse(text) as Json[]) onItem(item);
  }

  function push(chunk: Buffer) {
    let from = 0;
    while (advance(chunk, position)) {
      const { at, depth } = position;
      if (depth === 2) {
        around.push(chunk.subarray(from, at));
        from = at;
        isInItems = ITEMS_BEGIN.test(Buffer.concat(around).toString());
      } else if (isInItems) {
        parseUpTo(chunk.subarray(from, at - 1));
        from = at - 1;
        isInItems = false;
      }
    }
    position.at -= chunk.length;
    if (isInItems && position.lastComma >= 0) {
      parseUpTo(chunk.subarray(from, position.lastComma));
      from = position.lastComma + 1;
    }
    (isInItems ? unparsed : around).push(chunk.subarray(from));
  }

  return { push, end: () => parseResponse(Buffer.concat(around).toString()) };
}

interface Position {
  /** The next byte. It is beyond the chunk if that ends in a backslash. */
  at: number;
  depth: number;
  isInString: boolean;
  /** The last comma at depth 2 that the latest advance passed, or -1. */
  lastComma: number;
}

/** Moves past the next bracket that opens or closes a top-level field's value. False at the end of the chunk. */
function advance(chunk: Buffer, position: Position): boolean {
  // This loop sees every byte, and local variables are faster than fields.
  let { at, depth, isInString } = position;
  let lastComma = -1;
  let isAtBracket = false;
  const { length } = chunk;
  while (at < length && !isAtBracket) {
    let byte = chunk[at++];
    if (isInString) {
      while (byte !== QUOTE && byte !== BACKSLASH && at < length) byte = chunk[at++];
      if (byte === QUOTE) isInString = false;
      else if (byte === BACKSLASH) at++;
    } else if (byte === QUOTE) isInString = true;
    else if (byte === OPEN_MAP || byte === OPEN_LIST) isAtBracket = ++depth === 2;
    else if (byte === CLOSE_MAP || byte === CLOSE_LIST) isAtBracket = --depth === 1;
    else if (byte === COMMA && depth === 2) lastComma = at - 1;
  }
  position.at = at;
  position.depth = depth;
  position.isInString = isInString;
  position.lastComma = lastComma;
  return isAtBracket;
}
