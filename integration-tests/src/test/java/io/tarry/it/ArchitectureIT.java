package io.tarry.it;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureIT {
    /** From the bottom up. Each may use those before it. */
    private static final List<String> MODULES = Stream.of(
                    "store", "scheduler", "broker", "coordinator", "protocol", "replication", "server")
            .map(module -> "io.tarry." + module + "..")
            .toList();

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
    void everyClassBelongsToAModule() {
        noClasses()
                .should()
                .resideOutsideOfPackages(MODULES.toArray(String[]::new))
                .check(TARRY);
    }

    @Test
    void aModuleUsesOnlyThoseBelowIt() {
        for (int split = 1; split < MODULES.size(); split++) {
            noClasses()
                    .that()
                    .resideInAnyPackage(MODULES.subList(0, split).toArray(String[]::new))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(MODULES.subList(split, MODULES.size()).toArray(String[]::new))
                    .check(TARRY);
        }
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
                .resideOutsideOfPackages("io.tarry.protocol..", "io.tarry.replication..", "io.tarry.server.http")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("io.netty..")
                .check(TARRY);
    }

    @Test
    void onePackageKnowsKafkasGroupCoordinator() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.tarry.coordinator.group")
                .and()
                .doNotHaveFullyQualifiedName("io.tarry.broker.access.Judge")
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
