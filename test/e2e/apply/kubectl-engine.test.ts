import assert from 'node:assert/strict';
import { chmod, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { ApiError } from '../../../src/kube/errors.js';
import { afterTest, tempDir } from '../../support/cleanup.js';
import { configMap, secret } from '../../support/objects.js';
import { until } from '../../support/until.js';
import { content, writerBox } from '../../support/writer.js';

function usePath(path) {
  const original = process.env.PATH;
  afterTest(() => {
    process.env.PATH = original;
  });
  process.env.PATH = path;
}

/** Puts a script ahead of the real kubectl. Returns what reads the command lines so far. */
async function wrapKubectl(script = '') {
  const real = (await execa('sh', ['-c', 'command -v kubectl'])).stdout;
  const dir = await tempDir({
    kubectl: `#!/bin/sh\necho "$*" >>"$0.log"\n${script}\nexec '${real}' "$@"\n`,
    'kubectl.log': '',
  });
  await chmod(join(dir, 'kubectl'), 0o755);
  usePath(`${dir}:${process.env.PATH}`);
  return async () =>
    (await readFile(join(dir, 'kubectl.log'), 'utf8')).split('\n').filter((line) => /^(?!version)./.test(line));
}

describe('the kubectl engine', () => {
  it('makes one run per method, sends only what changed, and stores what the native engine does', async () => {
    const [box, native] = await Promise.all([writerBox({ engine: 'kubectl' }), writerBox()]);
    const runs = await wrapKubectl();
    const stamps = { labels: { set: 'shop' } };
    const set = (value) => [
      ...['client-side', 'server-side', 'create', 'replace'].flatMap((method) => [
        [secret(`${method}-a`, { password: `hunter${value}` }), { method }],
        [configMap(`${method}-b`, { [`key${value}`]: 'x' }), { method, stamps }],
      ]),
      [
        { ...configMap(), metadata: { generateName: 'run-' } },
        { method: 'create', name: `run-drawn${value}` },
      ],
    ];
    async function writeAll(into, value) {
      const writes = await Promise.all(set(value).map(([manifest, fields]) => into.plan(manifest, fields)));
      const written = await Promise.all(writes.map((write) => into.writer.write(write)));
      return JSON.parse(
        JSON.stringify(written.map(({ action, object }) => [action, content(object)])).replaceAll(into.namespace, 'ns'),
      );
    }

    for (const [value, verbs] of [
      [1, ['apply --filename=-', 'apply --server-side', 'create --save-config']],
      [1, []],
      [2, ['apply --filename=-', 'apply --server-side', 'create --save-config', 'replace --save-config']],
    ]) {
      const earlier = (await runs()).length;
      assert.deepEqual(await writeAll(box, value), await writeAll(native, value));
      assert.deepEqual(
        (await runs())
          .slice(earlier)
          .map((line) => line.split(' ', 2).join(' '))
          .sort(),
        verbs,
      );
    }
    for (const line of await runs())
      assert(line.endsWith(`--context=${box.context}`) && !line.includes('hunter'), line);
  });

  it('traces a refusal to its object, and still writes the others', async () => {
    const box = await writerBox({ engine: 'kubectl' });
    await box.write(secret('bad', { a: '1' }));
    const manifests = [configMap('first'), secret('bad', { 'bad key': 'hunter2' }), configMap('last')];
    const writes = await Promise.all(manifests.map((manifest) => box.plan(manifest)));
    const [first, bad, last] = await Promise.allSettled(writes.map((write) => box.writer.write(write)));

    assert.deepEqual([first.value.action, last.value.action], ['created', 'created']);
    assert(bad.reason instanceof ApiError);
    assert.equal(bad.reason.causes[0].field, 'data[bad key]');
  });

  it("gives kubectl's own complaint when the server has none", async () => {
    const box = await writerBox();
    const writer = box.writerWith({ engine: 'kubectl', kubeconfig: join(await tempDir({ empty: '' }), 'empty') });
    await assert.rejects(writer.write(await box.plan(configMap('app'))), /kubectl failed: .*context/);
  });

  it('counts a create as made when kubectl made it and then failed', async () => {
    const box = await writerBox({ engine: 'kubectl' });
    await wrapKubectl('[ "$1" = create ] && exec >/dev/null');
    assert.equal((await box.write(configMap('app'), { method: 'create' })).action, 'created');
  });

  it('stops kubectl on the signal', async () => {
    const box = await writerBox();
    const runs = await wrapKubectl('[ "$1" = apply ] && exec sleep 600');
    const stop = new AbortController();
    const writing = box.writerWith({ engine: 'kubectl', signal: stop.signal }).write(await box.plan(configMap('app')));
    await until(async () => (await runs()).length > 0);
    stop.abort(new Error('interrupted'));
    await assert.rejects(writing, /interrupted/);
  });

  it('says in the preview that kubectl is missing', async () => {
    const box = await writerBox({ engine: 'kubectl' });
    usePath(await tempDir());
    await assert.rejects(box.preview(configMap('app')), /--engine kubectl needs kubectl, but it is not on PATH/);
  });
});
