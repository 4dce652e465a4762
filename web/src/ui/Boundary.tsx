import { Component, Suspense, type ReactNode } from 'react';
import { Failed, Spinner } from './Loaded';

/** Shows a spinner while its children's code or data loads, and the error if they throw. */
export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  state: { error?: Error } = {};

  static getDerivedStateFromError = (error: Error) => ({ error });

  render() {
    const { error } = this.state;
    if (!error) return <Suspense fallback={<Spinner />}>{this.props.children}</Suspense>;
    // After an upgrade of the server, the old page's scripts are gone.
    return <Failed error={error} onRetry={() => location.reload()} />;
  }
}
