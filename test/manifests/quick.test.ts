import assert from 'node:assert/strict';
import fc from 'fast-check';
import { TextError } from '../../src/manifests/text.js';
import { readFull } from '../../src/manifests/yaml/full.js';
import { readQuick } from '../../src/manifests/yaml/quick.js';
import { deployment } from '../support/objects.js';
import { toYaml } from '../support/sandbox.js';
import { mistyped, styledYaml } from './arbitrary-yaml.js';

const RUNS = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 2000) };

/** Whether the quick reader took the text. If it did, the full one has to agree. */
function agrees(text) {
  const quick = readQuick(text);
  if (quick === undefined) return false;
  try {
    assert.deepEqual(quick, readFull(text));
  } catch (error) {
    // Like kubectl, the quick reader takes any indentation within brackets and quotes.
    if (!(error instanceof TextError && /[[{"'].*\n/.test(text))) throw error;
  }
  return true;
}

describe('the quick YAML reader', () => {
  it('takes ordinary manifests, in YAML and in JSON', () => {
    const object = deployment('web', { metadata: { annotations: { script: 'one\n  two\n' } } });
    for (const text of [toYaml(object), JSON.stringify(object), JSON.stringify(object, null, '\t')]) {
      assert.deepEqual(readQuick(text), object);
    }
  });

  for (const [what, texts] of Object.entries({
    'valid documents': styledYaml,
    'mistyped ones': mistyped(styledYaml),
  })) {
    it(`agrees with the full reader on ${what}, or gives up`, () => {
      let taken = 0;
      fc.assert(
        fc.property(texts, (text) => {
          if (agrees(text)) taken++;
        }),
        RUNS,
      );
      assert(taken > RUNS.numRuns / 10, `it took only ${taken}`);
    });
  }
});
