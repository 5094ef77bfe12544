package io.tarry.replication.raft;

import com.alipay.sofa.jraft.util.JRaftSignalHandler;

/**
 * Keeps the Raft engine from taking SIGUSR2. The JVM uses that signal to sample threads, so with the engine's handler a
 * flight recording is empty, and every sample writes dump files to the working folder.
 *
 * <p>The engine has no setting for this. It installs its handler after loading every {@link JRaftSignalHandler} service,
 * and goes on without it if one of them fails to load. This one always does.
 */
public final class NoSignalHandler implements JRaftSignalHandler {
    public NoSignalHandler() {
        throw new UnsupportedOperationException("SIGUSR2 is left to the JVM");
    }

    @Override
    public void handle(String signalName) {}
}
