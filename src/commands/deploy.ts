import { announce } from '../engine/announce.js';
import type { ExecutionContext } from '../engine/context.js';
import { execute } from '../engine/execute.js';
import type { Host } from '../engine/host.js';
import { type Run, runCommand } from '../engine/run.js';
import { homeNamespaceOf } from '../engine/session.js';
import type { ResultEvent } from '../model/events.js';
import type { DeployOptions } from '../options/options.js';
import type { GlobalOptions } from '../options/settings.js';
import { bodyOf } from '../releases/body.js';
import { prepareDeploy } from './prepare/deploy.js';
import { findEarlierRelease } from './prepare/earlier-release.js';

export function deploy(options: DeployOptions, host?: Host): Promise<ResultEvent> {
  return runCommand('deploy', options, deploySet, host);
}

export function globalDeploy(options: GlobalOptions, host?: Host): Promise<ResultEvent> {
  return runCommand('global-deploy', { ...options, namespace: '' }, deploySet, host);
}

async function deploySet(run: Run): Promise<void> {
  const { loaded, recorder, context } = await prepareDeploy(run);
  const { plan, lock } = context;
  announce(run, plan, loaded.namespaceLabels);
  const { occasion, idSeed, source } = loaded;
  const { resumes } = loaded.session.settings;
  const body = bodyOf(loaded, homeNamespaceOf(loaded.session));
  const withHistory: ExecutionContext = {
    ...context,
    findEarlierRelease: async (applied) => findEarlierRelease(loaded, plan, applied, await recorder.before()),
  };
  await recorder.around({ body, plan, holder: lock.identity, occasion, idSeed, source, resumes }, () =>
    execute(withHistory),
  );
}
