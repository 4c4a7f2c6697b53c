import assert from 'node:assert/strict';
import { MERGE_SCHEMAS } from '../../../src/apply/merge/merge-keys.js';
import { afterTest } from '../../support/cleanup.js';
import { service } from '../../support/objects.js';
import { writerBox } from '../../support/writer.js';

describe('a built-in kind that the table of merge keys lacks', () => {
  it("is merged by the server's OpenAPI, which is read once", async () => {
    const box = await writerBox();
    const known = MERGE_SCHEMAS['v1/Service'];
    afterTest(() => Object.assign(MERGE_SCHEMAS, { 'v1/Service': known }));
    delete MERGE_SCHEMAS['v1/Service'];
    const on = (name, port) => service('web', { ports: [{ name, port }] });

    await box.write(on('old', 80));
    await box.edit(service('web'), { spec: { ports: [{ name: 'theirs', port: 99 }] } });
    const { object } = await box.write(on('new', 81));
    assert.deepEqual(object.spec.ports.map(({ name }) => name).sort(), ['new', 'theirs']);
    assert.deepEqual(box.requests, ['query', 'create', 'patch']);
  });
});
