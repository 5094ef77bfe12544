package io.tarry.broker.access;

import java.net.InetAddress;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.jspecify.annotations.Nullable;

/**
 * Says who may log in and what they may do, for a node's listeners. It follows the log that it came from. Once that has closed, it
 * keeps the last users and rules, and nothing else of the log, so clients can still log in while the node opens its log again.
 * Thread-safe.
 */
public final class AccessView {
    private final UserCredentials credentials;
    private final @Nullable Judge judge;

    AccessView(UserCredentials credentials, @Nullable Judge judge) {
        this.credentials = credentials;
        this.judge = judge;
    }

    public UserCredentials credentials() {
        return credentials;
    }

    public Rights rightsOf(KafkaPrincipal principal, InetAddress address) {
        return Rights.of(judge, principal, address);
    }
}
