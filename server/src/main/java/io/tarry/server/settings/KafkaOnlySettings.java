package io.tarry.server.settings;

import io.tarry.protocol.login.SecurityConfig;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The Kafka broker settings that Tarry does not have. Most of them tune components that do not exist here, and are
 * ignored. The others are refused, because a broker that ignored them would be less safe than its operator believes.
 * {@link KafkaTopology} checks the ones that depend on the number of nodes.
 *
 * <p>All names are in lower case, with dots between their words.
 */
final class KafkaOnlySettings {
    /**
     * Prefixes of ignored settings. No setting of Tarry's starts with one, so a misspelled Tarry setting is never
     * silently ignored.
     */
    private static final List<String> IGNORED_PREFIXES = words("""
            add.partitions.to.txn. alter.log.dirs. confluent.balancer. confluent.license. confluent.metrics.
            confluent.support. controlled.shutdown. controller.performance. controller.quota. delegation.token.
            errors.deadletterqueue. group.coordinator. internal.metadata. kafka.metrics. leader.imbalance.
            log.local.retention. log.remote. log.roll.jitter. metadata. metrics. offsets.topic. password.encoder.
            remote. replica. replication.quota. rlmm.config. rsm.config. sasl.kerberos. sasl.login. sasl.mechanism.
            sasl.oauthbearer.assertion. sasl.oauthbearer.client. share.coordinator. transaction.state.log. unclean.leader.
            unstable. zookeeper.
            """);

    private static final Set<String> IGNORED = Set.copyOf(words("""
            auto.include.jmx.reporter auto.leader.rebalance.enable background.threads broker.heartbeat.interval.ms
            broker.id.generation.enable broker.session.timeout.ms control.plane.listener.name controller.listener.names
            controller.quorum.append.linger.ms controller.quorum.auto.join.enable controller.quorum.bootstrap.servers
            controller.quorum.election.backoff.max.ms controller.quorum.fetch.max.bytes
            controller.quorum.fetch.snapshot.max.bytes controller.quorum.fetch.timeout.ms
            controller.quorum.request.timeout.ms controller.quorum.retry.backoff.ms controller.socket.timeout.ms
            cordoned.log.dirs delete.records.purgatory.purge.interval.requests early.start.listeners
            fetch.purgatory.purge.interval.requests follower.fetch.last.tiered.offset.enable
            group.consumer.assignor.offload.enable group.consumer.regex.refresh.interval.ms
            group.share.assignor.offload.enable group.share.assignors group.share.dlq.manager.class.name
            group.share.enable group.share.initialize.retry.interval.ms group.share.persister.class.name
            group.streams.acceptable.recovery.lag group.streams.assignor.offload.enable group.streams.assignors
            group.streams.max.warmup.replicas group.streams.min.task.offset.interval.ms
            group.streams.num.warmup.replicas group.streams.rack.aware.assignment.tags
            group.streams.task.offset.interval.ms group.streams.topology.description.plugin.class
            initial.broker.registration.timeout.ms inter.broker.listener.name inter.broker.protocol.version
            log.cleaner.backoff.ms log.cleaner.io.buffer.load.factor log.cleaner.io.buffer.size log.cleaner.threads
            log.dir.failure.timeout.ms log.flush.offset.checkpoint.interval.ms log.flush.scheduler.interval.ms
            log.flush.start.offset.checkpoint.interval.ms log.index.interval.bytes log.index.size.max.bytes
            log.initial.task.delay.ms log.message.downconversion.enable log.message.format.version log.preallocate
            log.segment.delete.delay.ms max.request.partition.size.limit metric.reporters min.insync.replicas
            num.io.threads num.network.threads num.recovery.threads.per.data.dir num.replica.alter.log.dirs.threads
            num.replica.fetchers offsets.commit.required.acks offsets.load.buffer.size process.roles
            producer.id.expiration.check.interval.ms producer.purgatory.purge.interval.requests queued.max.requests
            request.timeout.ms reserved.broker.max.id sasl.client.callback.handler.class
            sasl.oauthbearer.allow.unverified.audience sasl.oauthbearer.allow.unverified.issuer
            sasl.oauthbearer.jwks.endpoint.retry.backoff.max.ms sasl.oauthbearer.jwks.endpoint.retry.backoff.ms
            sasl.oauthbearer.jwt.retriever.class sasl.oauthbearer.scope sasl.oauthbearer.scope.claim.name
            sasl.oauthbearer.token.endpoint.url security.inter.broker.protocol server.max.startup.time.ms
            share.fetch.purgatory.purge.interval.requests socket.connection.setup.timeout.max.ms
            socket.connection.setup.timeout.ms socket.listen.backlog.size ssl.allow.dn.changes ssl.allow.san.changes
            ssl.endpoint.identification.algorithm ssl.protocol telemetry.max.bytes
            transaction.abort.timed.out.transaction.cleanup.interval.ms transaction.partition.verification.enable
            transaction.two.phase.commit.enable
            """));

    private static final String NO_PLUG_INS =
            "Tarry loads no plug-in classes, so what this one enforces would be lost.";
    private static final String JVM_TLS =
            "Tarry uses the JVM's default TLS implementation, which is chosen in java.security.";
    private static final String CONNECTIONS =
            "Tarry limits connections only by max.connections and max.connections.per.ip, for all listeners together.";

    private static final Map<String, Unsupported> UNSUPPORTED = Map.ofEntries(
            unsupported("alter.config.policy.class.name", "", NO_PLUG_INS),
            unsupported("client.quota.callback.class", "", NO_PLUG_INS),
            unsupported("create.topic.policy.class.name", "", NO_PLUG_INS),
            unsupported("sasl.server.callback.handler.class", "", NO_PLUG_INS),
            unsupported(
                    "principal.builder.class",
                    "org.apache.kafka.common.security.authenticator.DefaultKafkaPrincipalBuilder",
                    NO_PLUG_INS),
            unsupported(
                    "sasl.oauthbearer.jwt.validator.class",
                    "org.apache.kafka.common.security.oauthbearer.DefaultJwtValidator",
                    NO_PLUG_INS),
            unsupported("security.providers", "", JVM_TLS),
            unsupported("ssl.engine.factory.class", "", JVM_TLS),
            unsupported("ssl.keymanager.algorithm", "SunX509", JVM_TLS),
            unsupported("ssl.provider", "", JVM_TLS),
            unsupported("ssl.secure.random.implementation", "", JVM_TLS),
            unsupported("ssl.trustmanager.algorithm", "PKIX", JVM_TLS),
            unsupported("max.connection.creation.rate", "2147483647", CONNECTIONS),
            unsupported("max.connections", "2147483647", CONNECTIONS),
            unsupported("max.connections.per.ip.overrides", "", CONNECTIONS),
            unsupported(
                    "config.providers",
                    "",
                    "Tarry would take a ${...} reference as the secret itself. Give secrets in TARRY_* variables."),
            unsupported(
                    "sasl.jaas.config",
                    "",
                    "Tarry reads no JAAS entry. Create the first user with sasl.first.user and sasl.first.password,"
                            + " and the others with kafka-configs.sh."),
            unsupported(
                    "log.cleaner.enable",
                    "true",
                    "Tarry always compacts the topics whose cleanup.policy says so, which deletes older values."),
            unsupported(
                    "log.message.timestamp.difference.max.ms",
                    "9223372036854775807",
                    "Tarry checks timestamps by log.message.timestamp.before.max.ms and log.message.timestamp.after.max.ms."),
            unsupported(
                    "remote.log.storage.system.enable",
                    "false",
                    "Tarry has no tiered storage, so it would keep no remote copy of any record."));

    private KafkaOnlySettings() {}

    /** A setting that is refused, unless it is empty or has the one value that matches what Tarry does anyway. */
    private record Unsupported(String harmlessValue, String reason) {}

    /**
     * Whether Kafka has this setting. Call it only for a name that is not a Tarry setting, because some Tarry settings
     * are listed here for the sake of their unsupported per-listener form.
     */
    static boolean contains(String name) {
        return withoutListener(name).isPresent();
    }

    /**
     * Returns why this setting is refused, or empty if it can be ignored. The text never includes the value, which may
     * be a secret.
     */
    static Optional<String> reasonToRefuse(GivenSetting setting) {
        return withoutListener(setting.name())
                .map(UNSUPPORTED::get)
                .filter(unsupported ->
                        !setting.value().isEmpty() && !setting.value().equalsIgnoreCase(unsupported.harmlessValue()))
                .map(unsupported -> unsupported.reason() + " Remove the setting to start without it.");
    }

    /**
     * Returns the listed setting that a name refers to, if any. Kafka allows the prefix {@code listener.name.NAME.},
     * optionally followed by a SASL mechanism, so that prefix is stripped.
     */
    private static Optional<String> withoutListener(String name) {
        if (!name.startsWith(SecurityConfig.LISTENER_PREFIX)) {
            return Optional.of(name).filter(KafkaOnlySettings::isListed);
        }
        for (int dot = name.indexOf('.', SecurityConfig.LISTENER_PREFIX.length());
                dot >= 0;
                dot = name.indexOf('.', dot + 1)) {
            String rest = name.substring(dot + 1);
            if (rest.matches("(ssl|sasl|max|num|principal)\\..*") && isListed(rest)) {
                return Optional.of(rest);
            }
        }
        return Optional.empty();
    }

    private static boolean isListed(String name) {
        return IGNORED.contains(name)
                || UNSUPPORTED.containsKey(name)
                || IGNORED_PREFIXES.stream().anyMatch(name::startsWith);
    }

    private static Map.Entry<String, Unsupported> unsupported(String name, String harmlessValue, String reason) {
        return Map.entry(name, new Unsupported(harmlessValue, reason));
    }

    private static List<String> words(String text) {
        return List.of(text.strip().split("\\s+"));
    }
}
