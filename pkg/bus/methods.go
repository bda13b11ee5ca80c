package bus

import (
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// LogMethod reads a service's change log.
type LogMethod = Method[*pipelinev1.ReadLogRequest, *pipelinev1.ReadLogResponse]

// The queries of proto/forager/pipeline/v1/queries.proto.
const (
	ReadWatches  LogMethod = "SubscriptionService.ReadWatches"
	ReadStatuses LogMethod = "SchedulerService.ReadStatuses"
	ReadContent  LogMethod = "IndexerService.ReadContent"

	GetSchedules Method[*pipelinev1.GetSchedulesRequest, *pipelinev1.GetSchedulesResponse] = "SchedulerService.GetSchedules"
	ListHosts    Method[*foragerv1.ListHostsRequest, *foragerv1.ListHostsResponse]         = "SchedulerService.ListHosts"
	ListRegions  Method[*foragerv1.ListRegionsRequest, *foragerv1.ListRegionsResponse]     = "SchedulerService.ListRegions"

	GetActivity     Method[*foragerv1.GetActivityRequest, *foragerv1.GetActivityResponse]         = "SchedulerService.GetActivity"
	GetHistory      Method[*pipelinev1.GetHistoryRequest, *foragerv1.History]                     = "SchedulerService.GetHistory"
	GetAccessReport Method[*foragerv1.GetAccessReportRequest, *foragerv1.GetAccessReportResponse] = "SchedulerService.GetAccessReport"

	GetContent  Method[*pipelinev1.GetContentRequest, *pipelinev1.GetContentResponse] = "IndexerService.GetContent"
	ListEntries Method[*foragerv1.ListEntriesRequest, *foragerv1.ListEntriesResponse] = "IndexerService.ListEntries"
	Replay      Method[*pipelinev1.ReplayRequest, *pipelinev1.ReplayResponse]         = "IndexerService.Replay"

	GetPage       Method[*pipelinev1.GetPageRequest, *pipelinev1.GetPageResponse]             = "IndexerService.GetPage"
	FindRedirects Method[*pipelinev1.FindRedirectsRequest, *pipelinev1.FindRedirectsResponse] = "IndexerService.FindRedirects"
	Search        Method[*foragerv1.SearchRequest, *foragerv1.SearchResponse]                 = "IndexerService.Search"
)
