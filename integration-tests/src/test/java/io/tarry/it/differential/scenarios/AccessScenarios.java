package io.tarry.it.differential.scenarios;

import static org.apache.kafka.common.protocol.ApiKeys.ALTER_CLIENT_QUOTAS;
import static org.apache.kafka.common.protocol.ApiKeys.ALTER_USER_SCRAM_CREDENTIALS;
import static org.apache.kafka.common.protocol.ApiKeys.CREATE_ACLS;
import static org.apache.kafka.common.protocol.ApiKeys.DELETE_ACLS;
import static org.apache.kafka.common.protocol.ApiKeys.DESCRIBE_CLIENT_QUOTAS;
import static org.apache.kafka.common.protocol.ApiKeys.DESCRIBE_USER_SCRAM_CREDENTIALS;
import static org.apache.kafka.common.protocol.ApiKeys.SASL_AUTHENTICATE;
import static org.apache.kafka.common.protocol.ApiKeys.SASL_HANDSHAKE;

import io.tarry.it.differential.Scenario;
import io.tarry.it.differential.Script;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.message.AlterClientQuotasRequestData;
import org.apache.kafka.common.message.AlterClientQuotasRequestData.OpData;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData.ScramCredentialDeletion;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData.ScramCredentialUpsertion;
import org.apache.kafka.common.message.DescribeClientQuotasRequestData;
import org.apache.kafka.common.message.DescribeClientQuotasRequestData.ComponentData;
import org.apache.kafka.common.message.DescribeUserScramCredentialsRequestData;
import org.apache.kafka.common.message.DescribeUserScramCredentialsRequestData.UserName;
import org.apache.kafka.common.message.SaslAuthenticateRequestData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;

/**
 * Users and quotas, which a broker keeps even with security off, and its responses about access rules and logins in
 * that state.
 */
final class AccessScenarios {
    static final List<Scenario> ALL = List.of(
            Scenario.of("no rules", AccessScenarios::noRules, CREATE_ACLS, DELETE_ACLS),
            Scenario.of("no login", AccessScenarios::noLogin, SASL_HANDSHAKE, SASL_AUTHENTICATE),
            Scenario.of("users", AccessScenarios::users, ALTER_USER_SCRAM_CREDENTIALS, DESCRIBE_USER_SCRAM_CREDENTIALS),
            Scenario.of("quotas", AccessScenarios::quotas, ALTER_CLIENT_QUOTAS, DESCRIBE_CLIENT_QUOTAS));

    private AccessScenarios() {}

    private static void noRules(Script script) {
        script.ask("with security off", GuardedScenarios.create("ALLOW a READ TOPIC LITERAL t"));
        script.ask("with security off", GuardedScenarios.delete("ANY - ANY ANY ANY -"));
    }

    private static void noLogin(Script script) {
        script.ask("on a plaintext listener", new SaslHandshakeRequestData().setMechanism("PLAIN"));
        script.ask("on a plaintext listener", new SaslAuthenticateRequestData());
    }

    private static void users(Script script) {
        String a = script.name("a");
        script.ask("a credential", upsert(credential(a, 1, 4096)));
        script.ask("a second one", upsert(credential(a, 2, 8192)));
        script.ask(
                "bad ones",
                upsert(
                        credential("", 1, 4096),
                        credential("few", 1, 4095),
                        credential("many", 1, 16_385),
                        credential("unknown", 0, 4096)));
        script.ask("a user twice", upsert(credential(a, 1, 4096), credential(a, 2, 4096)));
        script.ask("all", describeUsers());
        script.ask("known, unknown and twice", describeUsers(a, "nobody", "twice", "twice"));
        for (String label : List.of("a deletion", "the same again")) {
            script.ask(
                    label,
                    new AlterUserScramCredentialsRequestData()
                            .setDeletions(List.of(
                                    new ScramCredentialDeletion().setName(a).setMechanism((byte) 1))));
        }
        script.ask("what is left", describeUsers(a));
    }

    static ScramCredentialUpsertion credential(String user, int mechanism, int iterations) {
        return new ScramCredentialUpsertion()
                .setName(user)
                .setMechanism((byte) mechanism)
                .setIterations(iterations)
                .setSalt(new byte[16])
                .setSaltedPassword(new byte[32]);
    }

    static AlterUserScramCredentialsRequestData upsert(ScramCredentialUpsertion... credentials) {
        return new AlterUserScramCredentialsRequestData().setUpsertions(List.of(credentials));
    }

    static DescribeUserScramCredentialsRequestData describeUsers(String... names) {
        return new DescribeUserScramCredentialsRequestData()
                .setUsers(Stream.of(names)
                        .map(name -> new UserName().setName(name))
                        .toList());
    }

    private static void quotas(Script script) {
        String user = script.name("user");
        script.ask("for a user", quota("producer_byte_rate", 1000, "user", user));
        script.ask("another rate", quota("consumer_byte_rate", 2000, "user", user));
        script.ask("for its default client", quota("producer_byte_rate", 3000, "user", user, "client-id", null));
        script.ask(
                "only a check", quota("producer_byte_rate", 4000, "user", user).setValidateOnly(true));
        script.ask("zero", quota("producer_byte_rate", 0, "user", user));
        script.ask("a fraction", quota("producer_byte_rate", 1.5, "user", user));
        script.ask("an unknown key", quota("speed", 1, "user", user));
        script.ask("an unknown type", quota("producer_byte_rate", 1, "team", user));
        script.ask("nobody", quota("producer_byte_rate", 1));
        script.ask("all of the user's", quotasOf(user));
        script.ask("only its own", quotasOf(user).setStrict(true));
        var removal = quota("producer_byte_rate", 0, "user", user);
        removal.entries().get(0).ops().get(0).setRemove(true);
        script.ask("a removal", removal);
        script.ask("what is left", quotasOf(user));
    }

    static AlterClientQuotasRequestData quota(String key, double rate, String... typesAndNames) {
        var entry = new AlterClientQuotasRequestData.EntryData()
                .setOps(List.of(new OpData().setKey(key).setValue(rate)));
        for (int i = 0; i < typesAndNames.length; i += 2) {
            entry.entity()
                    .add(new AlterClientQuotasRequestData.EntityData()
                            .setEntityType(typesAndNames[i])
                            .setEntityName(typesAndNames[i + 1]));
        }
        return new AlterClientQuotasRequestData().setEntries(List.of(entry));
    }

    static DescribeClientQuotasRequestData quotasOf(String user) {
        return new DescribeClientQuotasRequestData()
                .setComponents(List.of(new ComponentData().setEntityType("user").setMatch(user)));
    }
}
