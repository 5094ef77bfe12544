package io.tarry.it.security;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Build;
import io.tarry.it.harness.ChildProcess;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Ports;
import io.tarry.it.harness.RunningBroker;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTimeout;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;

/** A broker with several listeners, access rules and the super user {@code admin}, set up by a file. */
final class SecuredBroker implements AutoCloseable {
    static final String ADMIN_PASSWORD = "admin-secret";

    private final Path folder = Build.newFolder("guarded");
    private final int httpPort = Ports.reserve();
    private final List<AutoCloseable> opened = new ArrayList<>();
    private ChildProcess process;
    private List<Integer> ports;

    SecuredBroker(String settings) throws IOException {
        Files.writeString(
                folder.resolve("tarry.properties"), """
                log.dirs=%s
                http.port=%d
                authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
                super.users=User:admin
                sasl.first.user=admin
                connection.failed.authentication.delay.ms=1
                %s""".formatted(folder.resolve("data"), httpPort, settings));
        start(ADMIN_PASSWORD);
    }

    private void start(String firstPassword) {
        process = ChildProcess.start(
                List.of(
                        Build.LAUNCHER.toString(),
                        "serve",
                        "--config",
                        folder.resolve("tarry.properties").toString()),
                Map.of("TARRY_OPTS", "-XX:TieredStopAtLevel=1", "TARRY_SASL_FIRST_PASSWORD", firstPassword));
        TestTimeout.await("the ready line")
                .until(() -> !process.isAlive() || !process.stdout().isEmpty());
        assertThat(process.stdout()).as("%s", process.stderr()).isNotEmpty();
        ports = Pattern.compile(":(\\d+)")
                .matcher(process.stdout().get(0))
                .results()
                .map(port -> Integer.valueOf(port.group(1)))
                .toList();
    }

    void restartAfter(Tarry.Stop stop, String firstPassword) {
        if (stop == Tarry.Stop.SIGTERM) {
            process.terminate();
        }
        process.close();
        start(firstPassword);
    }

    /** The listener at this place in the setting. */
    RunningBroker listener(int place) {
        return RunningBroker.at(ports.get(place));
    }

    /** Clients with these settings, one on each line. They are closed with the broker, if not before. */
    Clients clients(int listener, String settings) {
        var clients = new Clients(listener(listener), settings.lines().toArray(String[]::new));
        opened.add(clients);
        return clients;
    }

    static String login(String protocol, String mechanism, String user, String password) {
        String module = mechanism.equals("PLAIN") ? "plain.PlainLoginModule" : "scram.ScramLoginModule";
        return """
                security.protocol=%s
                sasl.mechanism=%s
                sasl.jaas.config=org.apache.kafka.common.security.%s required username="%s" password="%s";
                """.formatted(protocol, mechanism, module, user, password);
    }

    static void addUser(Admin admin, String name, String password) {
        for (var mechanism : List.of(
                org.apache.kafka.clients.admin.ScramMechanism.SCRAM_SHA_256,
                org.apache.kafka.clients.admin.ScramMechanism.SCRAM_SHA_512)) {
            Clients.get(admin.alterUserScramCredentials(List.of(
                            new UserScramCredentialUpsertion(name, new ScramCredentialInfo(mechanism, 4096), password)))
                    .all());
        }
    }

    /** Makes a rule that is written as {@code ALLOW alice READ TOPIC orders}. A name that ends in "-*" is a prefix. */
    static AclBinding rule(String text) {
        String[] words = text.split(" ", -1);
        boolean prefixed = words[4].endsWith("-*");
        return new AclBinding(
                new ResourcePattern(
                        ResourceType.valueOf(words[3]),
                        prefixed ? words[4].replace("*", "") : words[4],
                        prefixed ? PatternType.PREFIXED : PatternType.LITERAL),
                new AccessControlEntry(
                        "User:" + words[1], "*", AclOperation.valueOf(words[2]), AclPermissionType.valueOf(words[0])));
    }

    static void addRules(Admin admin, String... rules) {
        Clients.get(admin.createAcls(Stream.of(rules).map(SecuredBroker::rule).toList())
                .all());
    }

    int httpPort() {
        return httpPort;
    }

    Path dataFolder() {
        return folder.resolve("data");
    }

    ChildProcess process() {
        return process;
    }

    void closeClients() throws Exception {
        for (AutoCloseable each : opened) {
            each.close();
        }
        opened.clear();
    }

    @Override
    public void close() throws Exception {
        closeClients();
        process.close();
        Build.delete(folder);
    }
}
