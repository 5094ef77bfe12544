package io.tarry.broker.access;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.command.LoggedMap;
import io.tarry.store.command.WriteQueue;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.memory.StateBudget;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.SecurityDisabledException;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.apache.kafka.server.authorizer.Authorizer;
import org.jspecify.annotations.Nullable;

/**
 * The table of ACLs. Thread-safe. The value of an {@link EntryKind#ACL} row is a random id, and its key uses Kafka's
 * codes:
 *
 * <pre>
 * | resource type (1) | name | pattern type (1) | principal | host | operation (1) | permission (1) |
 * </pre>
 */
public final class Acls {

    private final LoggedMap<AclBinding, Uuid> table;

    /** Null if ACLs are disabled. */
    private final @Nullable AclAuthorizer aclAuthorizer;

    Acls(WriteQueue writes, StateBudget budget, AccessConfig config) {
        aclAuthorizer = config.enforcesAcls() ? new AclAuthorizer(config) : null;
        table = new Layout().newTable(writes, budget, "acls", EntryKind.ACL);
    }

    LoggedMap<?, ?> table() {
        return table;
    }

    public boolean areEnforced() {
        return aclAuthorizer != null;
    }

    AccessView viewWith(UserCredentials credentials) {
        return new AccessView(credentials, aclAuthorizer);
    }

    /** Returns a client's permissions, which reflect later changes to the ACLs. */
    public Permissions permissionsOf(KafkaPrincipal principal, InetAddress address) {
        return new Permissions(aclAuthorizer, principal, address);
    }

    /**
     * The authorizer for Kafka's group coordinator, which uses it to exclude unauthorized topics from a member's
     * subscription pattern.
     */
    public Optional<Authorizer> authorizer() {
        return Optional.ofNullable(aclAuthorizer).map(AclAuthorizer::authorizer);
    }

    /** Creating a rule that exists changes nothing. */
    public CompletableFuture<?> create(AclBinding rule) {
        requireEnforced();
        if (rule.isUnknown()) {
            throw new InvalidRequestException("The rule has a code that Kafka's protocol does not know.");
        }
        String name = rule.pattern().name();
        if (name.isEmpty()
                || (rule.pattern().resourceType() == ResourceType.CLUSTER && !name.equals(Permissions.CLUSTER_NAME))) {
            throw new InvalidRequestException(
                    "Name the resource. The cluster's name is " + Permissions.CLUSTER_NAME + ".");
        }
        if (!rule.entry().principal().contains(":")) {
            throw new InvalidRequestException("Write the principal as User:name.");
        }
        List.of(name, rule.entry().principal(), rule.entry().host()).forEach(AccessControl::checkName);
        Uuid id = Uuid.randomUuid();
        return table.change(rule, present -> present == null ? id : present);
    }

    /** Completes with true if the rule existed. */
    public CompletableFuture<Boolean> delete(AclBinding rule) {
        return table.change(rule, present -> null);
    }

    /** Returns the rules that match the filter. This scans all rules. */
    public List<AclBinding> matching(AclBindingFilter filter) {
        requireEnforced();
        if (filter.isUnknown()) {
            throw new InvalidRequestException("The filter has a code that Kafka's protocol does not know.");
        }
        return table.rows().keySet().stream().filter(filter::matches).toList();
    }

    /**
     * Throws if ACLs are disabled. The error must be {@link SecurityDisabledException}, because that is the only one
     * that MirrorMaker and admin consoles tolerate.
     */
    public void requireEnforced() {
        if (aclAuthorizer == null) {
            throw new SecurityDisabledException("This broker has no access rules. To turn them on, set %s=%s."
                    .formatted(AccessConfig.AUTHORIZER, AccessConfig.STANDARD_AUTHORIZER));
        }
    }

    private final class Layout extends AccessRowLayout<AclBinding, Uuid> {
        @Override
        public void writeKey(Encoder out, AclBinding rule) {
            out.putByte(rule.pattern().resourceType().code())
                    .putString(rule.pattern().name())
                    .putByte(rule.pattern().patternType().code())
                    .putString(rule.entry().principal())
                    .putString(rule.entry().host())
                    .putByte(rule.entry().operation().code())
                    .putByte(rule.entry().permissionType().code());
        }

        @Override
        public AclBinding readKey(Decoder in) {
            return new AclBinding(
                    new ResourcePattern(
                            ResourceType.fromCode(in.getByte()), in.getString(), PatternType.fromCode(in.getByte())),
                    new AccessControlEntry(
                            in.getString(),
                            in.getString(),
                            AclOperation.fromCode(in.getByte()),
                            AclPermissionType.fromCode(in.getByte())));
        }

        @Override
        void writePresentValue(Encoder out, Uuid id) {
            out.putLong(id.getMostSignificantBits()).putLong(id.getLeastSignificantBits());
        }

        @Override
        Uuid readPresentValue(Decoder in) {
            return new Uuid(in.getLong(), in.getLong());
        }

        @Override
        public void changed(AclBinding rule, @Nullable Uuid before, @Nullable Uuid after) {
            if (aclAuthorizer != null && before != null) {
                aclAuthorizer.remove(before);
            }
            if (aclAuthorizer != null && after != null) {
                aclAuthorizer.add(after, rule);
            }
        }
    }
}
