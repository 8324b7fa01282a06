import { keepPreviousData, skipToken, useQuery } from "@tanstack/react-query";
import { api, got, query, type Schemas } from "../api/client";

// A kept page never changes.
const lasting = { staleTime: Infinity };

export const usePage = (flow: string, page: string) =>
  useQuery({
    queryKey: ["page", flow, page],
    queryFn: () => got(api.GET("/api/page", query({ flow, page }))),
    ...lasting,
  });

export const useDetection = (flow: string, page?: string, ...others: string[]) =>
  useQuery({
    queryKey: ["lists", flow, page, ...others],
    queryFn: page
      ? () => got(api.GET("/api/page/lists", query({ flow, page: [page, ...others] })))
      : skipToken,
    ...lasting,
  });

export const useSpot = (flow: string, origin?: Schemas["Origin-Input"]) =>
  useQuery({
    queryKey: ["spot", flow, origin],
    queryFn: origin ? () => got(api.POST("/api/page/spot", { ...query({ flow }), body: origin })) : skipToken,
    ...lasting,
  });

export const useMatches = (flow: string, page: string, body: Schemas["Selection"]) =>
  useQuery({
    queryKey: ["matches", flow, page, body],
    queryFn: () => got(api.POST("/api/page/matches", { ...query({ flow, page }), body })),
    placeholderData: keepPreviousData,
    ...lasting,
  });

export const useOccurrences = (flow: string, page: string, text: string) =>
  useQuery({
    queryKey: ["occurrences", flow, page, text],
    queryFn: text ? () => got(api.GET("/api/page/text", query({ flow, page, text }))) : skipToken,
    ...lasting,
  });
