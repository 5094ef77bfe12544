package io.tarry.it;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.tarry.store.Store;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureIT {
    /**
     * Every package, from the bottom up, with the modules in the same order. A package may use only those before it. A
     * new package has to be given its place here.
     */
    private static final List<String> PACKAGES =
            Stream.of("""
                    store.codec store.memory store.env store.file store.monitor store.record
                    store.log.format store.log.packed store.log store.folder store.dispatch store.command store.queue
                    store.recovery store.repair store.clean store.sorted store.hash store.key store.write store.replica
                    store

                    scheduler.rule scheduler.header scheduler.index scheduler.entry
                    scheduler.accept scheduler.pending scheduler.release scheduler.history scheduler.admin
                    scheduler

                    broker.access broker.cluster broker.producer broker.config broker.topic broker.metadata broker.balance broker.positions broker.tools broker.txn
                    broker.clean broker.fetch broker.find broker.produce broker.browse broker.node
                    broker

                    coordinator.share.state coordinator.share coordinator.group.config
                    coordinator.group.state coordinator.group.runtime coordinator.group

                    protocol.handler protocol.net protocol.listener protocol.login protocol.codec protocol.connection
                    protocol
                    protocol.api.support protocol.api.access protocol.api.admin protocol.api.topic protocol.api.txn
                    protocol.api.group protocol.api.records protocol.api

                    replication.net replication.raft replication
                    relay.config relay.status relay.kafka relay.out relay.in relay

                    server.logging server.settings server.show server.ops server.groups server.backup
                    server.http.route server.http.api server.http.shards server.http server.cluster
                    server server.cli
                    """.strip().split("\\s+")).map(name -> "io.tarry." + name).toList();

    private static final JavaClasses TARRY = new ClassFileImporter()
            .withImportOption(location -> !location.contains("/test-classes/") && !location.contains("-tests.jar"))
            .importPackages("io.tarry");

    private static final Pattern CLOCK_READ = Pattern.compile(String.join(
            "|",
            "java\\.lang\\.System\\.(currentTimeMillis|nanoTime)\\(\\)",
            "java\\.time\\.\\w+\\.now\\((java\\.time\\.ZoneId)?\\)",
            "java\\.time\\.(Clock|InstantSource)\\.system\\w*\\(.*",
            "java\\.util\\.Date\\.<init>\\(\\)",
            "org\\.apache\\.kafka\\..*\\.Time\\.SYSTEM"));

    @Test
    void everyPackageHasItsPlaceInTheOrder() {
        assertThat(TARRY.stream().map(JavaClass::getPackageName).distinct())
                .containsExactlyInAnyOrderElementsOf(PACKAGES);
    }

    /** The entry point is left out, because it keeps its released name and yet has to reach every command. */
    @Test
    void aPackageUsesOnlyThoseBelowIt() {
        assertThat(TARRY.stream()
                        .filter(type -> !type.getName().startsWith("io.tarry.server.Main"))
                        .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                        .filter(use -> PACKAGES.indexOf(use.getTargetClass().getPackageName())
                                > PACKAGES.indexOf(use.getOriginClass().getPackageName()))
                        .map(Dependency::getDescription))
                .isEmpty();
    }

    @Test
    void noTwoTopLevelClassesHaveOneName() {
        assertThat(TARRY.stream()
                        .filter(JavaClass::isTopLevelClass)
                        .map(JavaClass::getSimpleName)
                        .filter(name -> !name.equals("package-info")))
                .doesNotHaveDuplicates();
    }

    /** Every other class is given the narrow interface that it needs, such as the write queue or the reader. */
    @Test
    void onlyClassesThatAssembleOthersSeeTheWholeStore() {
        assertThat(TARRY.get(Store.class).getDirectDependenciesToSelf().stream()
                        .map(use -> use.getOriginClass().getName().replaceAll(".*\\.|\\$.*", ""))
                        .distinct())
                .isSubsetOf(
                        "Store",
                        "Scheduler",
                        "Broker",
                        "Sharding",
                        "AccessControl",
                        "TransactionCoordinator",
                        "GroupServices",
                        "SharePartitionManager",
                        "ClusterNode",
                        "Shard");
    }

    @Test
    void replicationUsesOnlyTheStore() {
        noClasses()
                .that()
                .resideInAPackage("io.tarry.replication..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "io.tarry.scheduler..", "io.tarry.broker..", "io.tarry.coordinator..", "io.tarry.protocol..")
                .check(TARRY);
    }

    @Test
    void onePackageKnowsTheRaftEngine() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.tarry.replication.raft")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("com.alipay..")
                .check(TARRY);
    }

    @Test
    void onlyThoseThatOwnSocketsKnowNetty() {
        noClasses()
                .that()
                .resideOutsideOfPackages("io.tarry.protocol..", "io.tarry.replication..", "io.tarry.server.http..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("io.netty..")
                .check(TARRY);
    }

    @Test
    void onePackageKnowsKafkasGroupCoordinator() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.tarry.coordinator.group..")
                .and()
                .doNotHaveFullyQualifiedName("io.tarry.broker.access.AclAuthorizer")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "org.apache.kafka.coordinator..", "org.apache.kafka.image..", "org.apache.kafka.metadata..")
                .check(TARRY);
    }

    @Test
    void theModulesBelowTheProtocolAreHandedTheTime() {
        noClasses()
                .that()
                .resideInAnyPackage(
                        "io.tarry.store..", "io.tarry.scheduler..", "io.tarry.broker..", "io.tarry.coordinator..")
                .and()
                .doNotHaveFullyQualifiedName("io.tarry.store.env.SystemClock")
                .should()
                .accessTargetWhere(DescribedPredicate.<JavaAccess<?>>describe(
                        "it reads a system clock",
                        access -> CLOCK_READ
                                .matcher(access.getTarget().getFullName())
                                .matches()))
                .check(TARRY);
    }

    @Test
    void noStaticFieldChangesSoThatSeveralBrokersCanShareAJvm() {
        fields().that()
                .areStatic()
                .and()
                .doNotHaveModifier(JavaModifier.SYNTHETIC)
                .should()
                .beFinal()
                .check(TARRY);
    }
}
