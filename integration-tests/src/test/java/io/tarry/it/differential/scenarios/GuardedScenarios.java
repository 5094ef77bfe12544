package io.tarry.it.differential.scenarios;

import static org.apache.kafka.common.protocol.ApiKeys.CREATE_ACLS;
import static org.apache.kafka.common.protocol.ApiKeys.DELETE_ACLS;
import static org.apache.kafka.common.protocol.ApiKeys.DESCRIBE_ACLS;

import io.tarry.it.differential.Scenario;
import io.tarry.it.differential.Script;
import java.util.HashMap;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.message.CreateAclsRequestData;
import org.apache.kafka.common.message.CreateAclsRequestData.AclCreation;
import org.apache.kafka.common.message.CreateAclsResponseData;
import org.apache.kafka.common.message.DeleteAclsRequestData;
import org.apache.kafka.common.message.DeleteAclsRequestData.DeleteAclsFilter;
import org.apache.kafka.common.message.DeleteAclsResponseData;
import org.apache.kafka.common.message.DescribeAclsRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourceType;

/**
 * For brokers with access rules. A rule or a filter is written {@code ALLOW guest READ TOPIC PREFIXED name}, with - for
 * null.
 */
public final class GuardedScenarios {
    public static final List<Scenario> ALL = List.of(
            Scenario.of("rules", GuardedScenarios::rules, CREATE_ACLS, DESCRIBE_ACLS, DELETE_ACLS),
            Scenario.of("guest", GuardedScenarios::guest, GuestRequests.APIS.toArray(ApiKeys[]::new)));

    /**
     * Each round takes Kafka several seconds, so only three are played: with the oldest, middle and latest versions.
     */
    private static final Set<Integer> FETCH_VERSIONS_PLAYED = Set.of(4, 8, (int) ApiKeys.FETCH.latestVersion(false));

    private GuardedScenarios() {}

    private static void rules(Script script) {
        script.ask(
                "several",
                create(
                        "ALLOW a READ TOPIC LITERAL orders",
                        "DENY b WRITE TOPIC PREFIXED ord",
                        "ALLOW * ALL TOPIC LITERAL *",
                        "ALLOW a READ GROUP LITERAL orders"));
        script.ask("one again", create("ALLOW a READ TOPIC LITERAL orders"));
        script.ask("another cluster", create("ALLOW a READ CLUSTER LITERAL other"));
        for (String filter : List.of(
                "ANY - ANY ANY ANY -",
                "ANY - ANY TOPIC MATCH orders",
                "ANY - ANY TOPIC LITERAL orders",
                "ANY - ANY ANY PREFIXED -",
                "DENY - ANY ANY ANY -",
                "ANY a READ ANY ANY -")) {
            script.ask(filter, describe(filter));
        }
        script.ask("nothing", delete("ANY nobody ANY ANY ANY -"));
        script.ask("a user's", delete("ANY a ANY ANY ANY -"));
        script.ask("the rest", delete("ANY - ANY ANY ANY -"));
        script.ask("none left", describe("ANY - ANY ANY ANY -"));
    }

    /** The guest sends one request of every API with each of several sets of rights. */
    private static void guest(Script script) {
        if (!FETCH_VERSIONS_PLAYED.contains(script.version(ApiKeys.FETCH))) {
            return;
        }
        var requests = new GuestRequests(script);
        String a = requests.first().name();
        askWith(script, requests, "no rights");
        askWith(script, requests, "describe", onAll("DESCRIBE"));
        askWith(
                script,
                requests,
                "read and write",
                Stream.concat(Stream.of(onAll("READ")), Stream.of(onAll("WRITE")))
                        .toArray(String[]::new));
        askWith(
                script,
                requests,
                "all, with one topic denied",
                Stream.concat(Stream.of(onAll("ALL")), Stream.of("DENY * ALL TOPIC LITERAL " + a))
                        .toArray(String[]::new));
        askWith(
                script,
                requests,
                "one topic and the groups",
                "ALLOW guest ALL TOPIC LITERAL " + a,
                "ALLOW guest ALL GROUP LITERAL *");
        askWith(script, requests, "describe the cluster", "ALLOW guest DESCRIBE CLUSTER LITERAL kafka-cluster");
        askWith(script, requests, "the cluster", "ALLOW guest ALL CLUSTER LITERAL kafka-cluster");
    }

    private static String[] onAll(String operation) {
        return Stream.of("TOPIC", "GROUP", "TRANSACTIONAL_ID")
                .map(type -> "ALLOW guest %s %s PREFIXED guest.".formatted(operation, type))
                .toArray(String[]::new);
    }

    private static void askWith(Script script, GuestRequests requests, String label, String... rules) {
        if (rules.length > 0) {
            script.call(create(rules), CreateAclsResponseData.class);
        }
        var sent = new HashMap<Short, Integer>();
        requests.all()
                .forEach(request -> script.askAsGuest(
                        label + ", request " + sent.merge(request.apiKey(), 1, Integer::sum), request));
        script.call(delete("ANY - ANY ANY ANY -"), DeleteAclsResponseData.class);
    }

    static CreateAclsRequestData create(String... rules) {
        return new CreateAclsRequestData()
                .setCreations(Stream.of(rules)
                        .map(GuardedScenarios::describe)
                        .map(rule -> new AclCreation()
                                .setPermissionType(rule.permissionType())
                                .setPrincipal(rule.principalFilter())
                                .setHost("*")
                                .setOperation(rule.operation())
                                .setResourceType(rule.resourceTypeFilter())
                                .setResourcePatternType(rule.patternTypeFilter())
                                .setResourceName(rule.resourceNameFilter()))
                        .toList());
    }

    static DeleteAclsRequestData delete(String text) {
        DescribeAclsRequestData filter = describe(text);
        return new DeleteAclsRequestData()
                .setFilters(List.of(new DeleteAclsFilter()
                        .setPermissionType(filter.permissionType())
                        .setPrincipalFilter(filter.principalFilter())
                        .setHostFilter(null)
                        .setOperation(filter.operation())
                        .setResourceTypeFilter(filter.resourceTypeFilter())
                        .setPatternTypeFilter(filter.patternTypeFilter())
                        .setResourceNameFilter(filter.resourceNameFilter())));
    }

    static DescribeAclsRequestData describe(String text) {
        String[] words = text.split(" ", -1);
        return new DescribeAclsRequestData()
                .setPermissionType(AclPermissionType.valueOf(words[0]).code())
                .setPrincipalFilter(words[1].equals("-") ? null : "User:" + words[1])
                .setHostFilter(null)
                .setOperation(AclOperation.valueOf(words[2]).code())
                .setResourceTypeFilter(ResourceType.valueOf(words[3]).code())
                .setPatternTypeFilter(PatternType.valueOf(words[4]).code())
                .setResourceNameFilter(words[5].equals("-") ? null : words[5]);
    }
}
