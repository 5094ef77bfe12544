package io.tarry.broker.access;

import java.net.InetAddress;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.jspecify.annotations.Nullable;

/**
 * Gives a node's listeners the credentials and permissions of clients. It reflects changes as they commit. After the
 * log has closed, the view keeps the last users and ACLs but no other part of the log, so clients can still log in
 * while the node reopens its log. Thread-safe.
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
        return new Permissions(aclAuthorizer, principal, address);
    }
}
