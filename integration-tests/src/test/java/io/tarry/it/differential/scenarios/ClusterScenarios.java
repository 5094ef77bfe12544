package io.tarry.it.differential.scenarios;

import static io.tarry.it.differential.scenarios.ScenarioSetup.NODE_ID;
import static io.tarry.it.differential.scenarios.ScenarioSetup.NO_SUCH_NODE;
import static io.tarry.it.differential.scenarios.ScenarioSetup.topic;
import static io.tarry.it.differential.scenarios.ScenarioSetup.unknownTopic;
import static io.tarry.it.harness.Requests.metadata;
import static org.apache.kafka.common.protocol.ApiKeys.API_VERSIONS;
import static org.apache.kafka.common.protocol.ApiKeys.DESCRIBE_ACLS;
import static org.apache.kafka.common.protocol.ApiKeys.DESCRIBE_CLUSTER;
import static org.apache.kafka.common.protocol.ApiKeys.DESCRIBE_TOPIC_PARTITIONS;
import static org.apache.kafka.common.protocol.ApiKeys.METADATA;

import io.tarry.it.differential.Scenario;
import io.tarry.it.differential.Script;
import io.tarry.it.harness.TestTopic;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.DescribeAclsRequestData;
import org.apache.kafka.common.message.DescribeClusterRequestData;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData.Cursor;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData.TopicRequest;
import org.apache.kafka.common.message.MetadataRequestData.MetadataRequestTopic;
import org.apache.kafka.common.message.MetadataResponseData;

/** How a client finds out what it has connected to. */
final class ClusterScenarios {
    static final List<Scenario> ALL = List.of(
            Scenario.of("versions", ClusterScenarios::versions, API_VERSIONS),
            Scenario.of("metadata", ClusterScenarios::topicMetadata, METADATA),
            Scenario.of("cluster", ClusterScenarios::cluster, DESCRIBE_CLUSTER),
            Scenario.of("pages", ClusterScenarios::pages, DESCRIBE_TOPIC_PARTITIONS),
            Scenario.of("acls", ClusterScenarios::acls, DESCRIBE_ACLS));

    private ClusterScenarios() {}

    private static void versions(Script script) {
        script.ask("a greeting", hello());
        script.ask("a software name with spaces", hello().setClientSoftwareName("not allowed"));
        script.ask("no software version", hello().setClientSoftwareVersion(""));
        if (script.version(API_VERSIONS) >= 5) {
            String clusterId =
                    script.call(metadata(), MetadataResponseData.class).clusterId();
            script.ask("meant for this node", hello().setClusterId(clusterId).setNodeId(NODE_ID));
            script.ask("meant for another node", hello().setClusterId(clusterId).setNodeId(NO_SUCH_NODE));
            script.ask(
                    "meant for another cluster", hello().setClusterId("other").setNodeId(NODE_ID));
            script.ask("a node without a cluster", hello().setNodeId(NODE_ID));
        }
    }

    private static ApiVersionsRequestData hello() {
        return new ApiVersionsRequestData().setClientSoftwareName("wire").setClientSoftwareVersion("1.0");
    }

    private static void topicMetadata(Script script) {
        int version = script.version(METADATA);
        TestTopic a = topic(script, "a");
        TestTopic b = topic(script, "b");
        script.ask("two topics", metadata(a.name(), b.name()));
        script.ask("a topic twice", metadata(a.name(), a.name()));
        script.ask("a bad name", metadata(a.name(), "bad name"));
        script.ask("an empty list", metadata());
        if (version >= 1) {
            script.ask("a null list", metadata().setTopics(null));
        }
        if (version >= 4) {
            script.ask(
                    "no auto-creation",
                    metadata(script.name("unknown"), "bad name").setAllowAutoTopicCreation(false));
        }
        if (version >= 8) {
            script.ask(
                    "allowed operations",
                    metadata(a.name())
                            .setIncludeTopicAuthorizedOperations(true)
                            .setIncludeClusterAuthorizedOperations(version <= 10));
        }
        if (version >= 10) {
            script.ask("by id", metadata().setTopics(List.of(byId(a), byId(unknownTopic(script)))));
        }
        String fresh = script.name("fresh");
        script.askUntil(
                "auto-creation",
                metadata(fresh),
                MetadataResponseData.class,
                answer -> answer.topics().find(fresh).errorCode() == 0);
    }

    private static MetadataRequestTopic byId(TestTopic topic) {
        return new MetadataRequestTopic().setName(null).setTopicId(topic.id());
    }

    private static void cluster(Script script) {
        script.ask("brokers", new DescribeClusterRequestData());
        script.ask("allowed operations", new DescribeClusterRequestData().setIncludeClusterAuthorizedOperations(true));
        if (script.version(DESCRIBE_CLUSTER) >= 1) {
            script.ask("controllers", new DescribeClusterRequestData().setEndpointType((byte) 2));
            script.ask("an unknown kind of endpoint", new DescribeClusterRequestData().setEndpointType((byte) 9));
        }
        if (script.version(DESCRIBE_CLUSTER) >= 2) {
            script.ask("fenced brokers too", new DescribeClusterRequestData().setIncludeFencedBrokers(true));
        }
    }

    private static void pages(Script script) {
        String a = topic(script, "a").name();
        String b = topic(script, "b").name();
        script.ask("two topics", describe(b, a));
        script.ask("unknown and bad names", describe(a, script.name("unknown"), "bad name"));
        for (int limit = 1; limit <= 4; limit++) {
            script.ask("a page of " + limit, describe(b, a).setResponsePartitionLimit(limit));
        }
        script.ask("from inside the first topic", describe(a, b).setCursor(cursor(a, 1)));
        script.ask("from the second topic", describe(a, b).setCursor(cursor(b, 0)));
        script.ask("from a topic not asked for", describe(a).setCursor(cursor(b, 0)));
        script.ask("from a negative partition", describe(a).setCursor(cursor(a, -1)));
        script.ask("a page of all topics", describe().setCursor(cursor(a, 1)).setResponsePartitionLimit(2));
    }

    private static DescribeTopicPartitionsRequestData describe(String... topics) {
        return new DescribeTopicPartitionsRequestData()
                .setTopics(Stream.of(topics)
                        .map(name -> new TopicRequest().setName(name))
                        .toList());
    }

    private static Cursor cursor(String topic, int partition) {
        return new Cursor().setTopicName(topic).setPartitionIndex(partition);
    }

    private static void acls(Script script) {
        byte any = 1;
        script.ask(
                "with security off",
                new DescribeAclsRequestData()
                        .setResourceTypeFilter(any)
                        .setPatternTypeFilter(any)
                        .setOperation(any)
                        .setPermissionType(any));
    }
}
