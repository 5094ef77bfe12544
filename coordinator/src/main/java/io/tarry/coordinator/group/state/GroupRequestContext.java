package io.tarry.coordinator.group.state;

import io.tarry.broker.access.Permissions;
import java.net.InetAddress;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.apache.kafka.server.authorizer.AuthorizableRequestContext;

/** The sender of a group request, and the request's API key and version. */
public record GroupRequestContext(
        String clientId, InetAddress clientAddress, int requestType, int requestVersion, Permissions permissions)
        implements AuthorizableRequestContext {
    /** Creates a context with all permissions. */
    public GroupRequestContext(String clientId, InetAddress clientAddress, int requestType, int requestVersion) {
        this(clientId, clientAddress, requestType, requestVersion, Permissions.ALL);
    }

    @Override
    public KafkaPrincipal principal() {
        return permissions.principal();
    }

    @Override
    public SecurityProtocol securityProtocol() {
        return SecurityProtocol.PLAINTEXT;
    }

    @Override
    public String listenerName() {
        return securityProtocol().name;
    }

    /** The correlation id is used only in an authorizer's log, so it is not tracked. */
    @Override
    public int correlationId() {
        return -1;
    }
}
