package io.tarry.coordinator.group;

import java.net.InetAddress;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.apache.kafka.server.authorizer.AuthorizableRequestContext;

/** Who sent a request, and in which version of which API. There is no authentication, so everyone is anonymous. */
public record Caller(String clientId, InetAddress clientAddress, int requestType, int requestVersion)
        implements AuthorizableRequestContext {
    @Override
    public KafkaPrincipal principal() {
        return KafkaPrincipal.ANONYMOUS;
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
