// What the CI system says about a deploy.
import { hostname } from 'node:os';
import type { Command } from '../model/events.js';
import type { DeployOptions } from '../options/options.js';

/** GitHub Actions, GitLab CI, Buildkite, CircleCI, Bitbucket Pipelines, Azure Pipelines and Jenkins. */
const CI_VARIABLES = [
  'GITHUB_SHA',
  'CI_COMMIT_SHA',
  'BUILDKITE_COMMIT',
  'CIRCLE_SHA1',
  'BITBUCKET_COMMIT',
  'BUILD_SOURCEVERSION',
  'GIT_COMMIT',
];

const AUTHOR_VARIABLES = [
  ...['GITHUB_TRIGGERING_ACTOR', 'GITHUB_ACTOR', 'GITLAB_USER_LOGIN', 'BUILDKITE_BUILD_CREATOR'],
  ...['CIRCLE_USERNAME', 'BUILD_REQUESTEDFOR', 'BUILD_USER_ID'],
];
const MAX_URL_LENGTH = 500;

/** The commit that a deploy releases. For another command, the CI job's commit says nothing about what runs. */
export function commitOf(command: Command, { currentSha }: DeployOptions, env: NodeJS.ProcessEnv): string | undefined {
  if (command !== 'deploy' && command !== 'global-deploy') return undefined;
  // Buildkite may say `HEAD`.
  return currentSha ?? CI_VARIABLES.map((name) => env[name]).find((value) => /^[0-9a-f]{7,64}$/i.test(value ?? ''));
}

export function jobUrlOf(env: NodeJS.ProcessEnv): string | undefined {
  const { GITHUB_SERVER_URL: server = 'https://github.com', GITHUB_REPOSITORY: repository, GITHUB_RUN_ID: id } = env;
  const github = repository && id && `${server}/${repository}/actions/runs/${id}`;
  const url = github || env.CI_JOB_URL || env.BUILDKITE_BUILD_URL || env.CIRCLE_BUILD_URL || env.BUILD_URL;
  // It is stored where many can read it, and a login or a query may hold a token.
  return url?.replace(/(?<=:\/\/)[^/]*@|\?.*/g, '').slice(0, MAX_URL_LENGTH) || undefined;
}

export function localUser(env: NodeJS.ProcessEnv): string {
  return `${env.USER ?? 'davit'}@${hostname()}`;
}

export function authorOf(env: NodeJS.ProcessEnv): string {
  return AUTHOR_VARIABLES.map((name) => env[name]).find(Boolean) ?? localUser(env);
}
