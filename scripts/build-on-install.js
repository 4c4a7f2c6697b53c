// npm's `prepare` step. It is plain JavaScript because the build's tools may be missing: npm does not install them
// for a global install from a git URL.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

const { env } = process;
const npm = (command) => execSync(`npm ${command} --global=false --prefix=.`, { stdio: 'inherit' });

// npm would report success, and leave a link to a temporary clone that it has deleted.
if (env._PACOTE_NO_PREPARE_ && env.npm_config_global === 'true' && env.npm_config_install_links !== 'true') {
  console.error('To install davit globally from a git URL, add --install-links to the npm command.');
  process.exit(1);
}

if (!existsSync('node_modules/tsx')) npm('ci --include=dev --ignore-scripts --no-audit --no-fund');
npm('run build');
