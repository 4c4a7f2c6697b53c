import assert from 'node:assert/strict';
import { selectorCovering } from '../../src/kube/selection.js';

describe('a selector that covers some objects', () => {
  const many = Array.from({ length: 51 }, (_, i) => ({ app: 'shop', job: `job-${i}` }));
  for (const [behaviour, labels, expected] of [
    ['has the labels that they share', [{ app: 'shop', tier: '' }], 'app=shop,tier='],
    ['leaves out a label that one lacks', [{ app: 'shop' }, undefined], ''],
    ['takes no property of every object for a label', [{ constructor: 'a' }, {}], ''],
    ['leaves out differing values if one is empty', [{ app: 'shop' }, { app: '' }], ''],
    ['leaves out a label with too many values', many, 'app=shop'],
    [
      'has the values of the label that differs most',
      ['a', 'b', 'c'].map((job) => ({ app: 'shop', tier: job === 'a' ? 'db' : 'web', job })),
      'app=shop,job in (a,b,c)',
    ],
  ]) {
    it(behaviour, () => assert.equal(selectorCovering(labels.map((labels) => ({ metadata: { labels } }))), expected));
  }
});
