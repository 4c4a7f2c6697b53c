import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { toYaml } from '../test/support/sandbox.js';

const JOBS = 'templates/jobs.yaml';
const OTHERS = 'templates/all.yaml';

export interface Target {
  namespace: string;
  context: string;
  /** A chart, whose templates are plain manifests that the other tools read too. */
  chart: string;
  /** The Deployments that have pods to wait for. */
  rollouts: string[];
  /** The Job that has to succeed first. */
  migration?: string;
}

/** The commands that make one deploy, in their order. */
export type Tool = (target: Target) => string[][];

export function toolsWith(davit: string): Record<'davit' | 'kubectl' | 'helm', Tool> {
  return {
    davit: ({ namespace, context, chart }) => [
      [process.execPath, davit, 'deploy', namespace, context, '-f', join(chart, 'templates')],
    ],
    kubectl: ({ namespace, context, chart, rollouts, migration }) => {
      const migrate = [
        ['replace', '--force', '-f', join(chart, JOBS)],
        ['wait', '--for=condition=Complete', `job/${migration}`],
      ];
      return [
        ...(migration ? migrate : []),
        ['apply', '--prune', '--selector', 'set=bench', '-f', join(chart, OTHERS)],
        ...rollouts.map((name) => ['rollout', 'status', `deployment/${name}`]),
      ].map((args) => ['kubectl', '--context', context, '--namespace', namespace, ...args]);
    },
    helm: ({ namespace, context, chart }) => [
      [
        'helm',
        '--kube-context',
        context,
        '--namespace',
        namespace,
        'upgrade',
        '--install',
        '--wait',
        '--timeout',
        '15m',
        'bench',
        chart,
      ],
    ],
  };
}

export async function writeChart(chart: string, objects): Promise<void> {
  const jobs = objects.filter(({ kind }) => kind === 'Job');
  const labelled = objects
    .filter(({ kind }) => kind !== 'Job')
    .map((object) => ({ ...object, metadata: { ...object.metadata, labels: { set: 'bench' } } }));
  await rm(chart, { recursive: true, force: true });
  await mkdir(join(chart, 'templates'), { recursive: true });
  await writeFile(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: bench\nversion: 1.0.0\n');
  await writeFile(join(chart, OTHERS), toYaml(labelled));
  if (jobs.length > 0) await writeFile(join(chart, JOBS), toYaml(jobs));
}
