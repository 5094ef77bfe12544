package io.tarry.broker.access;

import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.metrics.internals.PluginMetricsImpl;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.apache.kafka.metadata.authorizer.StandardAcl;
import org.apache.kafka.metadata.authorizer.StandardAuthorizer;
import org.apache.kafka.server.authorizer.Action;
import org.apache.kafka.server.authorizer.AuthorizableRequestContext;
import org.apache.kafka.server.authorizer.AuthorizationResult;
import org.apache.kafka.server.authorizer.Authorizer;

/**
 * Wraps Kafka's {@link StandardAuthorizer}, loaded with the committed ACLs. The writer thread updates it, and any
 * thread may query it.
 */
final class AclAuthorizer {
    private final StandardAuthorizer authorizer = new StandardAuthorizer();

    AclAuthorizer(AccessConfig config) {
        authorizer.configure(Map.of(
                AccessConfig.SUPER_USERS, config.superUsers(),
                AccessConfig.ALLOW_WITHOUT_ACL, Boolean.toString(config.allowsWithoutAcl())));
        authorizer.withPluginMetrics(new PluginMetricsImpl(new Metrics(), Map.of()));
        // Safe before the ACLs are loaded, because no client is served until recovery has ended.
        authorizer.completeInitialLoad();
    }

    Authorizer authorizer() {
        return authorizer;
    }

    void add(Uuid id, AclBinding rule) {
        authorizer.addAcl(id, StandardAcl.fromAclBinding(rule));
    }

    void remove(Uuid id) {
        authorizer.removeAcl(id);
    }

    boolean allows(Permissions client, AclOperation operation, ResourceType type, String name) {
        var action = new Action(
                operation,
                new ResourcePattern(type, name, PatternType.LITERAL),
                1,
                /* logIfAllowed= */ false,
                /* logIfDenied= */ false);
        return authorizer
                        .authorize(new RequestContext(client.principal(), client.address()), List.of(action))
                        .get(0)
                == AuthorizationResult.ALLOWED;
    }

    boolean allowsOnAny(Permissions client, AclOperation operation, ResourceType type) {
        return authorizer.authorizeByResourceType(
                        new RequestContext(client.principal(), client.address()), operation, type)
                == AuthorizationResult.ALLOWED;
    }

    /** The authorizer decides by principal and address alone. It uses the other fields only for logging. */
    private record RequestContext(KafkaPrincipal principal, InetAddress clientAddress)
            implements AuthorizableRequestContext {
        @Override
        public String listenerName() {
            return "";
        }

        @Override
        public SecurityProtocol securityProtocol() {
            return SecurityProtocol.PLAINTEXT;
        }

        @Override
        public int requestType() {
            return -1;
        }

        @Override
        public int requestVersion() {
            return -1;
        }

        @Override
        public String clientId() {
            return "";
        }

        @Override
        public int correlationId() {
            return -1;
        }
    }
}
