import assert from 'node:assert/strict';
import { redactApiError } from '../../src/apply/redact.js';

const body = JSON.stringify({ data: { password: 'hunter2 "}: ]', padding: 'x'.repeat(200) } });

describe('withoutEchoes', () => {
  for (const [what, message, expected = message] of [
    [
      'a JSON patch',
      ` "" is invalid: patch: Invalid value: ${JSON.stringify(body)}: unknown field "a"`,
      'unknown field "a"',
    ],
    ['a Go map', 'Invalid value: "map[data:map[password:hunter2]]": cannot convert', 'cannot convert'],
    [
      'a JSON value',
      `[a: Invalid value: ${body}: immutable, b: Invalid value: [${body}]: no]`,
      '[a: Invalid value: immutable, b: Invalid value: no]',
    ],
    ['a Go value', `env: Invalid value: []core.EnvVar{core.EnvVar${body}}: immutable`, 'env: Invalid value: immutable'],
    ['a value that was cut short', `a: Invalid value: ${body.slice(0, -10)}`, 'a: Invalid value'],
    [
      'an ill-typed value',
      '.data.pin: expected string, got &value.valueUnstructured{Value:1234}',
      '.data.pin: expected string',
    ],
    [
      "kubectl's patch",
      `error when applying patch:\n${body}\nto:\nResource: "s"\nName: "db"\nfor: "STDIN": denied`,
      'denied',
    ],
    [
      "kubectl's inputs",
      `error: creating patch with:\noriginal:\n${body}\n\nmodified:\n${body}\nfor: no key`,
      'error: no key',
    ],
    ['nothing of a short value', 'a: Invalid value: {"app":"web"}: no match, b: Invalid value: "Web": lower case'],
  ]) {
    it(`strips ${what}`, () => assert.equal(redactApiError(message), expected));
  }
});
