/** Layouts that kubectl accepts and that some YAML parsers reject or misread, each with its value of `v`. */
export const LAYOUTS = [
  ['v:\n  args: [\n"a",\nb\n]', { args: ['a', 'b'] }],
  ['v:\n  args: [\n    a\n  ]', { args: ['a'] }],
  ['v: {\n"a": 1\n}', { a: 1 }],
  ['v:\n  a: "one\ntwo"', { a: 'one two' }],
  ['v: ["a"# comment\n]# comment', ['a']],
  ['v: |-# comment\n  a: |# text', 'a: |# text'],
  ['v: &x |#comment\n  a', 'a\n'],
  ['v:\n- args:\n  - # empty\n\n- name: b', [{ args: [null] }, { name: 'b' }]],
  ['v:\n- - -\n  -\n- a', [[[null], null], 'a']],
  ['v:\n- |\n  -\n- "\uFDD0\n  -\n- a"', ['-\n', '\uFDD0 - - a']],
  ['v:\n- &a [&a 1]\n- *a\n- &b\n- *b\n- !!str\n  2', [[1], 1, null, null, '2']],
  ['v: a\uFFFDb', 'a\uFFFDb'],
];
