package io.tarry.broker.access;

import java.net.InetAddress;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.jspecify.annotations.Nullable;

/**
 * Says who may log in and what they may do, for a node's listeners. It follows the log that it came from. Once that has
 * closed, it keeps the last users and rules, and nothing else of the log, so clients can still log in while the node
 * opens its log again. Thread-safe.
 */
public final class AccessView {
    private final UserCredentials credentials;
    private final @Nullable AclAuthorizer aclAuthorizer;

    AccessView(UserCredentials credentials, @Nullable AclAuthorizer aclAuthorizer) {
        this.credentials = credentials;
        this.aclAuthorizer = aclAuthorizer;
    }

    public UserCredentials credentials() {
        return credentials;
    }

    public Permissions permissionsOf(KafkaPrincipal principal, InetAddress address) {
        return Permissions.of(aclAuthorizer, principal, address);
    }
}
