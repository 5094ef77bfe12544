package io.tarry.coordinator.group.state;

import io.tarry.broker.access.Permissions;
import java.net.InetAddress;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.apache.kafka.server.authorizer.AuthorizableRequestContext;

/** Who sent a request, and in which version of which API. */
public record GroupRequestContext(
        String clientId, InetAddress clientAddress, int requestType, int requestVersion, Permissions permissions)
        implements AuthorizableRequestContext {
    /** One who may do everything. */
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

    /** Only an authorizer's log would show this. */
    @Override
    public int correlationId() {
        return -1;
    }
}
