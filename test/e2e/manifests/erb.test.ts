import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { assertLines, configMapYaml, readDir, readFiles, readText, sound } from '../../manifests/support.js';
import { describeTemplates } from '../../manifests/template-suite.js';
import { tempDir } from '../../support/cleanup.js';
import { rubyEnv } from '../../support/ruby.js';
import { until } from '../../support/until.js';

describeTemplates('erb', rubyEnv);

describe('Ruby', () => {
  it("has krane's libraries and trim mode, runs once, and shrugs off what a template prints or reads", async () => {
    const text = `${configMapYaml('a')}data:
  <%- puts "noise"; system("echo noise"); STDIN.read; list << 2 -%>
  pid: "<%= Process.pid %>"
  all: <%= [Base64.strict_encode64("a"), Digest::MD5.hexdigest("")[0, 4], SecureRandom.hex(2).size, " ".presence, list].to_json.to_json %>
  yaml: <%= YAML.load({ "a" => 1 }.to_yaml).keys.first %>
`;
    const { objects } = sound(
      await readFiles({ 'a.yaml.erb': text, 'b.yaml.erb': text }, { env: await rubyEnv(), bindings: { list: [1] } }),
    );
    assert.deepEqual(objects[0].data, { pid: objects[0].data.pid, all: '["YQ==","d41d",4,null,[1,2]]', yaml: 'a' });
    assert.deepEqual(objects[1].data, objects[0].data);
  });

  it('is asked for by name when it is missing', async () => {
    const { problems } = await readFiles(
      { 'a.yaml.erb': 'a: 1', 'b.yaml.erb': 'b: 1' },
      { env: { PATH: await tempDir() } },
    );
    assertLines(problems, /^a.yaml.erb .*Install Ruby/);
  });

  it('is reported when it dies', async () => {
    const { problems } = await readFiles({ 'a.yaml.erb': '<% exit!(3) %>' }, { env: await rubyEnv() });
    assertLines(problems, /^a.yaml.erb .*exit code 3/);
  });

  it('is ended by an abort', async () => {
    const dir = await tempDir({ 'a.yaml.erb': '<% File.write(started, ""); sleep %>' });
    const started = join(dir, 'started');
    const abort = new AbortController();
    const reading = readDir(dir, { env: await rubyEnv(), signal: abort.signal, bindings: { started } });
    await until(() => existsSync(started));
    abort.abort();
    await assert.rejects(reading, { name: 'AbortError' });
  });

  it('does not evaluate what is piped to a deploy', async () => {
    assert.deepEqual(sound(await readText(configMapYaml('"<%= 1 %>"'))).names, ['<%= 1 %>']);
  });
});
