import fc from 'fast-check';
import { stringify } from 'yaml';

const pieces = (text, maxLength) =>
  fc.array(fc.constantFrom(...text.split('·')), { maxLength }).map((all) => all.join(''));

const word = pieces('a·b·web· ·  ·\n·\n\n·:·: ·#· #·-·- ·"·\'·\\·,·[·]·{·}·é·😀·1·0·.·yes·~·|·>·\t·?·%·/', 7);

const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(word, word, fc.integer(), fc.boolean(), fc.constant(null)),
    fc.array(tie('value'), { maxLength: 4 }),
    fc.dictionary(fc.oneof(fc.constantFrom('a', 'b', 'c', 'name'), word), tie('value'), { maxKeys: 4 }),
  ),
}));

const style = fc.record({
  indent: fc.integer({ min: 1, max: 4 }),
  indentSeq: fc.boolean(),
  lineWidth: fc.constantFrom(0, 0, 20),
  minContentWidth: fc.constant(0),
  collectionStyle: fc.constantFrom('any', 'block', 'flow'),
  defaultStringType: fc.constantFrom('PLAIN', 'PLAIN', 'QUOTE_DOUBLE', 'QUOTE_SINGLE', 'BLOCK_LITERAL'),
  defaultKeyType: fc.constantFrom('PLAIN', 'QUOTE_DOUBLE'),
  doubleQuotedMinMultiLineLength: fc.constantFrom(2, 100),
  nullStr: fc.constantFrom('null', '~', ''),
});

/** A mapping, written in one of many styles. */
export const styledYaml = fc
  .tuple(value, value, style)
  .map(([first, second, options]) => stringify({ first, second }, { ...options, version: '1.1' }));

const edit = fc.tuple(
  fc.nat(),
  fc.nat(3),
  pieces(' ·  ·\n·\n ·\t·:·: ·- ·-·#· # c·\n# c\n·"·\'·|·|+·>·[·]·{·}·,·&a ·*a·!·? ·x·<<: ·\\', 2),
);

/** The text, after a few slips of the hand. */
export const mistyped = (texts) =>
  fc.tuple(texts, fc.array(edit, { minLength: 1, maxLength: 3 })).map(([text, edits]) =>
    edits.reduce((current, [seed, removed, inserted]) => {
      const characters = Array.from(current);
      characters.splice(seed % (characters.length + 1), removed, inserted);
      return characters.join('');
    }, text),
  );
