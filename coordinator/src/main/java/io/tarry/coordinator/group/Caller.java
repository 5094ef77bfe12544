package io.tarry.coordinator.group;

import io.tarry.broker.access.Rights;
import java.net.InetAddress;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.apache.kafka.server.authorizer.AuthorizableRequestContext;

/** Who sent a request, and in which version of which API. */
public record Caller(String clientId, InetAddress clientAddress, int requestType, int requestVersion, Rights rights)
        implements AuthorizableRequestContext {
    /** One who may do everything. */
    public Caller(String clientId, InetAddress clientAddress, int requestType, int requestVersion) {
        this(clientId, clientAddress, requestType, requestVersion, Rights.ALL);
    }

    @Override
    public KafkaPrincipal principal() {
        return rights.principal();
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
