// Deploys good and bad releases through random faults, and checks each outcome against kubectl's view.
//   npm run soak -- [--seed 1] [--deploys 200] [--namespaces 10]
import { setMaxListeners } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { runCleanups } from '../test/support/cleanup.js';
import { mochaGlobalSetup, mochaGlobalTeardown } from '../test/support/hooks.js';
import { configMap, container, deployment, MISSING_IMAGE, server, service, taskPod } from '../test/support/objects.js';
import { faultProxy } from '../test/support/proxy.js';
import { sandbox } from '../test/support/sandbox.js';
import { pick, pickDisruption, pickFault, type Random, seeded } from './soak-faults.js';
import { violationsOf } from './soak-oracle.js';

const DEPLOY_LIMIT_MS = 5 * 60_000;
const SOAK_LIMIT_MS = 30 * 60_000;

const number = (byDefault: number) => ({ type: 'string', default: `${byDefault}` }) as const;
const { values } = parseArgs({ options: { seed: number(1), deploys: number(200), namespaces: number(10) } });
const [seed, deploys, namespaces] = [values.seed, values.deploys, values.namespaces].map(Number);
if (![seed, deploys, namespaces].every((value) => Number.isInteger(value) && value > 0)) {
  console.error('--seed, --deploys and --namespaces must be whole numbers, 1 or more.');
  process.exit(1);
}

const tally: Record<string, number> = {};
const count = (what: string, by = 1) => {
  tally[what] = (tally[what] ?? 0) + by;
};
const began = Date.now();
const stopping = new AbortController();
setMaxListeners(0, stopping.signal);

function releaseOf(random: Random, number: number) {
  const flaw = pick(random, [
    [76, 'none'],
    [6, 'missing image'],
    [6, 'crash'],
    [6, 'failed migration'],
    [6, 'misspelt field'],
  ]);
  const web =
    flaw === 'crash' ? container('web', 'exit 1') : server(flaw === 'missing image' ? { image: MISSING_IMAGE } : {});
  const envFrom = [{ configMapRef: { name: `settings-${number}` } }];
  const migration = `seq 20; exit ${flaw === 'failed migration' ? 1 : 0}`;
  const optional = [configMap('extra-a'), configMap('extra-b'), service('web')].filter(() => random() < 0.6);
  const manifests = [
    configMap(`settings-${number}`),
    configMap('release', { number: `${number}` }),
    ...(number === 1 ? [configMap('kept', { key: 'value' }, { annotations: { 'davit/prune': 'false' } })] : []),
    taskPod('migrate-', migration, { metadata: { labels: { migration: `${number}` } } }),
    deployment('web', {
      release: number,
      containers: { ...web, envFrom },
      spec: flaw === 'misspelt field' ? { replica: 1 } : {},
    }),
    ...optional,
  ];
  return { number, flaw, manifests };
}

async function deployOnce(box, proxy, release, flags: string[], random: Random) {
  const disruption = pickDisruption(random);
  const faults = seeded(random() * 2 ** 32);
  const limits = { timeout: DEPLOY_LIMIT_MS, cancelSignal: stopping.signal };
  const run = box.start('deploy', release.manifests, flags, { env: { ...proxy.env, DEBUG: '1' }, ...limits });
  let signalled = false;
  let outage: Promise<void> | undefined;
  const disrupt = () => {
    count(`disruption: ${disruption.what}`);
    signalled = disruption.what.startsWith('SIG');
    if (signalled) run.kill(disruption.what);
    else outage = proxy[disruption.what](disruption.awayMs);
  };
  let writes = 0;
  proxy.decide = (request) => {
    if (request.write && ++writes === disruption.atWrite && disruption.what !== 'none') return { after: disrupt };
    const fault = pickFault(faults, request);
    if (fault) count('requests given a fault');
    return fault;
  };
  const { exitCode, signal, stderr } = await run.done;
  await outage;
  count('requests', proxy.requests.splice(0).length);
  return { exitCode: exitCode ?? signal, signalled, stderr };
}

/** One namespace's share of the deploys, one after another. */
async function soakNamespace(lane: number) {
  const random = seeded(seed * 1000 + lane);
  const [box, proxy] = await Promise.all([sandbox(), faultProxy()]);
  await box.apply(configMap('bystander'), '--server-side', '--field-manager=someone');
  const look = async () =>
    JSON.parse(await box.kubectl('get', 'configmaps,services,deployments,pods', '-o=json')).items;
  // A run of bad releases leaves more to prune than the guard against mass pruning allows.
  const flags = ['--failure-grace=5s', '--allow-mass-prune'];
  if (lane % 2 === 1) flags.push('--inventory=record');
  if (lane % 4 >= 2) flags.push('--server-side');

  let before = await look();
  for (let number = 1; (number - 1) * namespaces + lane < deploys; number++) {
    const release = releaseOf(random, number);
    const { stderr, ...ending } = await deployOnce(box, proxy, release, flags, random);
    if (stopping.signal.aborted) return;
    const after = await look();
    const violations = violationsOf({ release, ...ending, before, after });
    before = after;

    const outcome = `${release.flaw === 'none' ? 'good' : 'bad'} release${ending.signalled ? ', signalled' : ''}`;
    count('deploys');
    count(`${outcome}: exit ${ending.exitCode}`);
    console.log(
      `${tally.deploys}/${deploys}  namespace ${lane}, release ${number} (flaw: ${release.flaw}): exit ${ending.exitCode}`,
    );
    if (violations.length === 0) continue;
    count('violations', violations.length);
    const log = join(tmpdir(), `davit-soak-${seed}-${lane}-${number}.log`);
    await writeFile(log, stderr);
    console.log(`  ${[...violations, `see ${log}`].join('\n  ')}`);
  }
}

await mochaGlobalSetup();
setTimeout(() => stopping.abort(), SOAK_LIMIT_MS).unref();
process.on('SIGINT', () => stopping.abort());
try {
  count('violations', 0);
  await Promise.all(Array.from({ length: namespaces }, (_, lane) => soakNamespace(lane)));
} finally {
  stopping.abort();
  await runCleanups();
  await mochaGlobalTeardown();
}
console.log(`\nSeed ${seed}, ${Math.round((Date.now() - began) / 1000)} s`);
for (const [what, times] of Object.entries(tally).sort()) console.log(`${`${times}`.padStart(7)}  ${what}`);
// A connection that the proxy froze never closes.
process.exit(tally.violations === 0 && tally.deploys === deploys ? 0 : 1);
